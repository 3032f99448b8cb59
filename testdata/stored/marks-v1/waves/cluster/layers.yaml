---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: base
  namespace: flux-system
spec:
  interval: 1h
  path: ./base
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
  namespace: flux-system
spec:
  interval: 1h
  path: ./apps
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: reports
  namespace: flux-system
  annotations:
    sync-wave: '3'
spec:
  dependsOn: # syncwaves: added
    - name: apps # syncwaves: to order waves across kinds
  interval: 1h
  path: ./reports
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
