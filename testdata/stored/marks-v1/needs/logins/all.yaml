---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: login
  namespace: shop
spec:
  secretName: login
  issuerRef:
    kind: ClusterIssuer
    name: own
