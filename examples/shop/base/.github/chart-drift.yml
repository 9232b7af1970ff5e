releases:
  - name: shop
    namespace: shop
    environment: prod
    chart: charts/shop
    values: [envs/prod.yaml]
    deployed:
      file: state/prod.yaml
