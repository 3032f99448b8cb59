apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: shop
  annotations:
    sync-wave: "3"
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: shop}
