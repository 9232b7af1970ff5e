releases:
  - name: web
    namespace: shop
    chart: ./charts/web
    values:
      - memory: 512Mi
