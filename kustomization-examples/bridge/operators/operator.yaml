apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: operator
  namespace: operators
  annotations:
    sync-wave: "0"
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: operator}
