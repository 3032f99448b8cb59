name: web
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  templates/all.yaml: |
    {apiVersion: batch/v1, kind: Job, metadata: {annotations: {helm.sh/hook: post-install}, namespace: 'default', name: 'web'}, spec: {template: {spec: {containers: [{envFrom: [{secretRef: {name: login}}]}]}}, }}
answer:
  Ok: |2+

    ---
    # Source: web/templates/all.yaml
    {apiVersion: batch/v1, kind: Job, metadata: {annotations: {helm.sh/hook: post-install}, namespace: 'default', name: 'web'}, spec: {template: {spec: {containers: [{envFrom: [{secretRef: {name: login}}]}]}}, }}

