name: web
namespace: default
values: |
  api: widgets.example/v1
apis:
- source.toolkit.fluxcd.io/v1
files:
  Chart.yaml: '{apiVersion: v2, name: web, version: 1.0.0}'
  templates/all.yaml: |-
    {{ if .Capabilities.APIVersions.Has "source.toolkit.fluxcd.io/v1" }}
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}
    {{ end }}
answer:
  Ok: |
    ---
    # Source: web/templates/all.yaml
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}
