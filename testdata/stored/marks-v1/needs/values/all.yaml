---
apiVersion: v1
kind: ConfigMap
metadata:
  name: values
  namespace: default
