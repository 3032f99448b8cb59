apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: postgres
  annotations:
    sync-wave: "1"
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: postgres}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: shop
  annotations:
    sync-wave: "2"
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: shop}
