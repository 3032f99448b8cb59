---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: data
  namespace: flux-system
spec:
  healthChecks: # syncwaves: added
    - apiVersion: helm.toolkit.fluxcd.io/v2 # syncwaves: to order upgrades
      kind: HelmRelease
      name: db
      namespace: shop
  interval: 1h
  path: ./data
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  timeout: 6m # syncwaves: ends the health check in time for the next commit
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
  namespace: flux-system
spec:
  dependsOn: # syncwaves: added
    - name: data # syncwaves: to order upgrades
  interval: 1h
  path: ./apps
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
