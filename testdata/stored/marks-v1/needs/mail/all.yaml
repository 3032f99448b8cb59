---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: mail
  namespace: default
spec:
  interval: 1h
  valuesFrom:
    - kind: ConfigMap
      name: values
