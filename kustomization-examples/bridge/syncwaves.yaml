apiVersion: syncwaves/v1
kind: SyncWaves
metadata:
  name: waves
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  crossKind: bridge
  clusters:
    - path: cluster
