resources: [deployment.yaml]
labels:
  - { pairs: { team: shop }, includeSelectors: true }
