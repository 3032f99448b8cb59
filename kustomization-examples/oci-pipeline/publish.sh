#!/usr/bin/env bash
# Renders this folder with the syncwaves container and pushes the result for Flux to pull.
# usage: publish.sh oci://REGISTRY/NAME:TAG [flags for `flux push artifact`]
set -euo pipefail

rendered=$(mktemp -d)
trap 'rm -rf "$rendered"' EXIT

kustomize build --enable-alpha-plugins "$(dirname "$0")" >"$rendered/manifests.yaml"
flux push artifact "$@" --path "$rendered" \
  --source "$(git remote get-url origin 2>/dev/null || echo local)" \
  --revision "sha1:$(git rev-parse HEAD 2>/dev/null || echo unknown)"
