---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: api
  namespace: shop
  annotations:
    sync-wave: '2'
spec:
  interval: 1h
  dependsOn:
    - name: logs
    - name: network # syncwaves: a root
      namespace: kube-system
    - name: db # syncwaves: an earlier wave
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
  namespace: shop
  annotations:
    sync-wave: '2'
spec:
  dependsOn: # syncwaves: added
    - name: network # syncwaves: a root
      namespace: kube-system
    - name: db # syncwaves: an earlier wave
    - name: api # syncwaves: to take turns
  interval: 1h
