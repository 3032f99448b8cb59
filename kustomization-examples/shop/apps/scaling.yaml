---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: shop
  namespace: default
spec:
  scaleTargetRef:
    name: shop
  triggers:
    - type: cpu
      metricType: Utilization
      metadata:
        value: "60"
