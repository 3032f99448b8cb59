---
apiVersion: v1
kind: ConfigMap
metadata:
  name: tenant
  namespace: default
