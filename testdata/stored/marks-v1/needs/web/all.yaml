---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
  namespace: shop
spec:
  dependsOn: # syncwaves: added
    - name: cert-manager # syncwaves: for the operator of cert-manager.io
      namespace: flux-system
      readyExpr: has(self.status.history) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  interval: 1h
  valuesFrom:
    - kind: Secret
      name: login
