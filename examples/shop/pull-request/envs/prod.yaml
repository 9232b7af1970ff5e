replicas: 3
config:
  LOG_LEVEL: warn
env:
  LOG_LEVEL: debug
startupProbe:
  periodSeconds: 10
  failureThreshold: 1080
