apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cache
  annotations:
    sync-wave: "2"
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: cache}
