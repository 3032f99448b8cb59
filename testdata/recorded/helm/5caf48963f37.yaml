name: web
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, kubeVersion: ''>=1.40.2-0'', name: web, version: 1.0.0}'
  templates/all.yaml: '{apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}'
answer:
  Ok: |
    ---
    # Source: web/templates/all.yaml
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}
