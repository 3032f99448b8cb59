---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: guard
webhooks:
  - rules:
      - apiGroups:
          - widgets.example
        operations:
          - CREATE
        resources:
          - '*'
    clientConfig:
      service:
        namespace: default
        name: guard
