---
apiVersion: gadgets.example/v1
kind: Widget
metadata:
  name: two
  namespace: default
