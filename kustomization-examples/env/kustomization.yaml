apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - release.yaml
configMapGenerator:
  - name: syncwaves
    envs: [syncwaves.env]
    options:
      annotations:
        config.kubernetes.io/local-config: "true"
transformers:
  - waves.yaml
