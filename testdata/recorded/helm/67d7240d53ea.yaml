name: web
namespace: default
values: |
  api: widgets.example/v1
apis:
- policy/v1/PodDisruptionBudget
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  templates/all.yaml: |-
    {{ if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}
    {{ end }}
answer:
  Ok: |
    ---
    # Source: web/templates/all.yaml
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}
