apiVersion: syncwaves/v1
kind: SyncWaves
metadata:
  name: waves
  annotations:
    config.kubernetes.io/local-config: "true"
    config.kubernetes.io/function: |
      container:
        image: syncwaves:local
