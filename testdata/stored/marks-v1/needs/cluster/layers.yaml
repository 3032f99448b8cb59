---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: namespaces
  namespace: flux-system
spec:
  interval: 1h
  path: ./namespaces
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: certificates
  namespace: flux-system
spec:
  interval: 1h
  path: ./certificates
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: issuers
  namespace: flux-system
spec:
  interval: 1h
  path: ./issuers
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: logins
  namespace: flux-system
spec:
  dependsOn: # syncwaves: added
    - name: namespaces # syncwaves: for the namespace shop
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  interval: 1h
  path: ./logins
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: web
  namespace: flux-system
spec:
  dependsOn: # syncwaves: added
    - name: issuers # syncwaves: for ClusterIssuer own
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - name: logins # syncwaves: for Secret shop/login
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  interval: 1h
  path: ./web
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: drivers
  namespace: flux-system
spec:
  healthChecks: # syncwaves: added
    - apiVersion: helm.toolkit.fluxcd.io/v2 # syncwaves: for CSIDriver nfs.csi.k8s.io
      kind: HelmRelease
      name: csi-driver-nfs
      namespace: flux-system
  interval: 1h
  path: ./drivers
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  timeout: 10m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: classes
  namespace: flux-system
spec:
  interval: 1h
  path: ./classes
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: claims
  namespace: flux-system
spec:
  dependsOn: # syncwaves: added
    - name: classes # syncwaves: for a default StorageClass
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - name: drivers # syncwaves: for CSIDriver nfs.csi.k8s.io
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  interval: 1h
  path: ./claims
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: accounts
  namespace: flux-system
spec:
  interval: 1h
  path: ./accounts
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: rights
  namespace: flux-system
spec:
  interval: 1h
  path: ./rights
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: tenant
  namespace: flux-system
spec:
  interval: 1h
  path: ./tenant
  prune: true
  dependsOn: # syncwaves: added
    - name: rights # syncwaves: for a binding for ServiceAccount flux-system/deployer
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  sourceRef:
    kind: GitRepository
    name: flux-system
  serviceAccountName: deployer
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: crds
  namespace: flux-system
spec:
  interval: 1h
  path: ./crds
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: guard
  namespace: flux-system
spec:
  interval: 1h
  path: ./guard
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: widgets
  namespace: flux-system
spec:
  dependsOn: # syncwaves: added
    - name: crds # syncwaves: for the API group widgets.example
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - name: guard # syncwaves: for the webhook of flux-system/guard
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  interval: 1h
  path: ./widgets
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: operator
  namespace: flux-system
spec:
  healthChecks: # syncwaves: added
    - apiVersion: helm.toolkit.fluxcd.io/v2 # syncwaves: for the API group gadgets.example (--charts)
      kind: HelmRelease
      name: operator
      namespace: flux-system
  interval: 1h
  path: ./operator
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  timeout: 6m # syncwaves: ends the health check in time for the next commit
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: gadgets
  namespace: flux-system
spec:
  dependsOn: # syncwaves: added
    - name: operator # syncwaves: for the API group gadgets.example (--charts)
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  interval: 1h
  path: ./gadgets
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: values
  namespace: flux-system
spec:
  interval: 1h
  path: ./values
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: mail
  namespace: flux-system
spec:
  dependsOn: # syncwaves: added
    - name: values # syncwaves: for ConfigMap default/values
      readyExpr: has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  interval: 1h
  path: ./mail
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
