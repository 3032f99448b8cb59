apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: a
  namespace: web
  annotations:
    Sync-Wave: "1"
spec:
  interval: 5m
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: b
  namespace: web
  labels:
    sync-wave: "2"
spec:
  interval: 5m
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: c
  namespace: web
  annotations:
    sync_wave_group: apps
    sync-mode: fast
spec:
  interval: 5m
