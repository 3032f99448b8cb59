apiVersion: syncwaves/v1
kind: SyncWaves
metadata:
  name: waves
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  # kustomize hides a plugin's warnings, so make them errors.
  strict: true
