apiVersion: syncwaves/v1
kind: SyncWaves
spec:
  clusters: [{path: cluster}]
  roots: [network]
  crossKind: bridge
  waves: [{wave: 2, maxParallel: 1}]
