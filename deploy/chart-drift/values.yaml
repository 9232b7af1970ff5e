image:
  # No image is published: build the Dockerfile, and push it to your own registry.
  repository: chart-drift
  # By default, the chart's appVersion.
  tag: ""
imagePullSecrets: []

# More than one needs REDIS_URL in the Secret, and `sharedQueue: true`.
replicas: 1
sharedQueue: false

# A Secret that you make, with APP_ID, PRIVATE_KEY and WEBHOOK_SECRET. All its keys become variables.
existingSecret: chart-drift

# For GitHub Enterprise Server: https://HOST/api/v3
githubApiUrl: https://api.github.com

# The operator's settings; see docs/operating.md. A cluster with no `context` is the one that the pod runs in.
settings: {}

# Secrets and a ConfigMap that you make. Each is mounted only if it is named here.
mounts:
  # Its key `config` becomes /etc/kube/config, for a cluster's `kubeconfig` in the settings.
  kubeconfigSecret: ""
  # Its key `ca.crt` is trusted for GitHub, git, chart hosts, and clusters that name no authority of their own.
  caConfigMap: ""
  # Of type kubernetes.io/dockerconfigjson, for chart repositories with `registryLogin`.
  registrySecret: ""

# Credential plugins for a kubeconfig, and Docker's credential helpers. Each is copied from its image, which must have
# `cp`, to a folder on PATH: [{image: REGISTRY/kubelogin:1.0, path: /usr/local/bin/kubelogin}]
plugins: []

# More variables, such as HTTPS_PROXY and NO_PROXY. Allow the proxy's port under `networkPolicy.egress`.
env: {}

# For a cloud's workload identity, which a plugin then uses.
serviceAccountAnnotations: {}
podLabels: {}

rbac:
  # Each gets a Role that can get and list. Reading Helm's releases means reading every Secret there.
  namespaces: []
  # More rules for those Roles, such as for your charts' custom kinds.
  extraRules: []
  # Rules for cluster-scoped kinds, if your charts have any.
  clusterRules: []

resources:
  requests:
    cpu: 250m
    memory: 512Mi
  limits:
    memory: 4Gi

# Clones and fetched charts.
scratchSize: 10Gi

networkPolicy:
  enabled: true
  # Who may reach the pod, such as your ingress controller and Prometheus. Empty means anyone.
  from: []
  # GitHub, chart repositories, API servers and Redis. DNS is always allowed.
  egress:
    - ports:
        - port: 443
        - port: 6443
        - port: 6379
