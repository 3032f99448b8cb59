apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: db
  namespace: web
  annotations:
    sync-wave: "1"
spec:
  interval: 5m
 timeout: 1m
