name: web
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  templates/all.yaml: |
    {apiVersion: apps/v1, kind: DaemonSet, metadata: {namespace: 'default', name: 'web'}, spec: {template: {spec: {containers: [{envFrom: [{secretRef: {name: login}}]}]}}, updateStrategy: {type: OnDelete}}}
answer:
  Ok: |
    ---
    # Source: web/templates/all.yaml
    {apiVersion: apps/v1, kind: DaemonSet, metadata: {namespace: 'default', name: 'web'}, spec: {template: {spec: {containers: [{envFrom: [{secretRef: {name: login}}]}]}}, updateStrategy: {type: OnDelete}}}
