replicas: 1
image: registry.example/shop
config:
  CACHE_WARMUP: lazy
env: {}
startupProbe:
  periodSeconds: 5
  failureThreshold: 60
uploads:
  enabled: false
  size: 10Gi
