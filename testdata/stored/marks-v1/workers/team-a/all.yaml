---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: a
  namespace: shop
  annotations:
    sync-wave: '2'
spec:
  dependsOn: # syncwaves: added
    - name: db # syncwaves: an earlier wave
  interval: 1h
