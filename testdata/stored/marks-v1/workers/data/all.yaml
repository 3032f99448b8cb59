---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: db
  namespace: shop
  annotations:
    sync-wave: '1'
spec:
  interval: 1h
