apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: operators
data:
  mode: strict
