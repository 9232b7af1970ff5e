releases:
  - name: web
    namespace: shop
    chart: ./charts/web
    values:
      - memroy: 1Gi
