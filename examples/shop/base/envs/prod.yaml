replicas: 3
config:
  LOG_LEVEL: warn
uploads:
  enabled: true
