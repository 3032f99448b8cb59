name: web
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  templates/all.yaml: '{apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one, annotations: {helm.sh/hook: test}}}'
answer:
  Ok: |2

    ---
    # Source: web/templates/all.yaml
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one, annotations: {helm.sh/hook: test}}}
