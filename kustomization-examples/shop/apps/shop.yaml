---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: shop
  namespace: default
  annotations:
    sync-wave: "2"
spec:
  interval: 1h
  chart:
    spec:
      chart: shop
      sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}
