bases: [base.yaml]
repositories:
  - name: jetstack
    url: https://charts.example
releases:
  - name: cert-manager
    namespace: security
    chart: jetstack/cert-manager
    version: 1.2.3
    installed: true
    hooks:
      - args: [apply, --filename=apps/east/a.yaml]
  - name: flux-instance
    chart: '{{ .Values.chart }}'
    values:
      - values-east.yaml
      - instance: {sync: {path: clusters/east}}
---
helmfiles:
  - path: base.yaml
