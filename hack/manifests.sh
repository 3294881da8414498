#!/usr/bin/env bash
# Writes the files from which clusterctl installs Drover.
#
# Usage: hack/manifests.sh REPOSITORY VERSION
set -euo pipefail
root=$(dirname "$0")/..
release=$1/infrastructure-aws/$2

mkdir -p "$release"
"${XDG_CACHE_HOME:-$HOME/.cache}/drover/bin/kubectl" kustomize "$root/config/default" >"$release/infrastructure-components.yaml"
cp "$root/metadata.yaml" "$root"/templates/*.yaml "$release/"
