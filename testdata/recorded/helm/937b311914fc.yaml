name: web
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  templates/all.yaml: |
    {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {namespace: 'default', name: 'web'}, spec: {secretName: tls, issuerRef: {name: own}}}
answer:
  Ok: |
    ---
    # Source: web/templates/all.yaml
    {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {namespace: 'default', name: 'web'}, spec: {secretName: tls, issuerRef: {name: own}}}
