---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: api, namespace: default}
---
apiVersion: backups.example.com/v1
kind: Schedule
metadata: {name: db, namespace: default}
