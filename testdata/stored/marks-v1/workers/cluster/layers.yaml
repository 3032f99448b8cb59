---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: data
  namespace: flux-system
spec:
  interval: 1h
  path: ./data
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: team-a
  namespace: flux-system
spec:
  dependsOn: # syncwaves: added
    - name: data # syncwaves: to keep a worker free
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  interval: 1h
  path: ./team-a
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: team-b
  namespace: flux-system
spec:
  dependsOn: # syncwaves: added
    - name: data # syncwaves: to keep a worker free
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  interval: 1h
  path: ./team-b
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: team-c
  namespace: flux-system
spec:
  dependsOn: # syncwaves: added
    - name: data # syncwaves: to keep a worker free
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  interval: 1h
  path: ./team-c
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: team-d
  namespace: flux-system
spec:
  dependsOn: # syncwaves: added
    - name: data # syncwaves: to keep a worker free
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  interval: 1h
  path: ./team-d
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  wait: true
