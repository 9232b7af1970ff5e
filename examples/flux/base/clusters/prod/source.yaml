apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: shop
  namespace: shop
spec:
  interval: 1m
  url: https://github.com/acme/shop
  ref: { branch: main }
