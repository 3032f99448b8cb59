---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: postgres
  namespace: default
  annotations:
    sync-wave: "1"
spec:
  interval: 1h
  chart:
    spec:
      chart: postgres
      sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}
