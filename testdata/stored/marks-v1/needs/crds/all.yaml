---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.widgets.example
spec:
  group: widgets.example
  scope: Namespaced
  names:
    kind: Widget
    plural: widgets
