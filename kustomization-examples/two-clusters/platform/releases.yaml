apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cert-manager
  annotations:
    sync-wave: "0"
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: cert-manager}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: ingress
  annotations:
    sync-wave: "1"
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: ingress}
