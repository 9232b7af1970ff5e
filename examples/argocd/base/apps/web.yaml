apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://github.com/acme/shop
    path: charts/web
    helm:
      valuesObject: { memory: 512Mi }
  destination: { name: prod, namespace: shop }
  syncPolicy:
    automated: { prune: true }
