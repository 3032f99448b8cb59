apiVersion: syncwaves/v1
kind: SyncWaves
spec:
  clusters: [{path: cluster}]
  gate: commit
