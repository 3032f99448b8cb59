apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: app
  namespace: web
  annotations:
    sync-wave: "2"
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: app}
