apiVersion: syncwaves/v1
kind: SyncWaves
metadata:
  name: waves
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  existing: keep
  gate: install
  needs: order
  provides:
    default/backups-operator:
      - backups.example.com # a guess from the name or the chart: delete it if it is wrong
  clusters:
    - path: cluster
  waves:
    - wave: 0
      group: db
      members: [default/db]
    - wave: 1
      group: db
      nonBlocking: [default/api]
