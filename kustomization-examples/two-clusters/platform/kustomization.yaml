apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: platform
resources:
  - releases.yaml
transformers:
  - syncwaves.lock
