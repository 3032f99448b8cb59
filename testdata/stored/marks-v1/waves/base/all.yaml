---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: network
  namespace: kube-system
spec:
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: db
  namespace: shop
  annotations:
    sync-wave: '1'
spec:
  dependsOn: # syncwaves: added
    - name: network # syncwaves: a root
      namespace: kube-system
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: logs
  namespace: shop
spec:
  interval: 1h
