---
apiVersion: widgets.example/v1
kind: Widget
metadata:
  name: one
  namespace: default
