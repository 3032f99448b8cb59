apiVersion: syncwaves/v1
kind: SyncWaves
metadata:
  name: waves
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  clusters:
    - path: clusters/staging
    - path: clusters/production
