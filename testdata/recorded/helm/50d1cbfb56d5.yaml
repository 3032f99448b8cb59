name: operator
namespace: default
values: |
  {}
apis: []
files:
  Chart.yaml: '{apiVersion: v2, name: operator, version: 1.0.0}'
  templates/all.yaml: |
    --- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {namespace: '', name: widgets.widgets.example}, spec: {group: widgets.example, scope: Namespaced, names: {kind: Widget}}}
answer:
  Ok: |
    ---
    # Source: operator/templates/all.yaml
    {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {namespace: '', name: widgets.widgets.example}, spec: {group: widgets.example, scope: Namespaced, names: {kind: Widget}}}
