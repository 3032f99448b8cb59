apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cert-manager
  namespace: platform
  annotations:
    sync-wave: "1"
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: cert-manager}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: postgres
  namespace: platform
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
  namespace: web
  annotations:
    sync-wave: "2"
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: shop}
