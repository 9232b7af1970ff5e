apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
  namespace: shop
spec:
  interval: 10m
  releaseName: storefront
  chart:
    spec:
      chart: charts/web
      sourceRef: { kind: GitRepository, name: shop }
