apiVersion: syncwaves/v1
kind: SyncWaves
spec:
  defaultwave: 0
