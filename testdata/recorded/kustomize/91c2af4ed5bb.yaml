folder: ''
files:
  chart.yaml: |
    ---
    # Source: web/templates/all.yaml
    {apiVersion: widgets.example/v1, kind: Widget, metadata: {name: one}}
  kustomization.yaml: |
    resources:
      - chart.yaml
    patches:
      - patch: "{$patch: delete, kind: Widget, metadata: {name: one}}"
        target:
          kind: Widget
answer:
  Ok: []
