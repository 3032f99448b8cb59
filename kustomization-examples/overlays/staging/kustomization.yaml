apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: staging
namePrefix: staging-
resources:
  - ../base
# In the outermost overlay the function sees final names: a prefix never reaches dependsOn.
transformers:
  - waves.yaml
