#!/usr/bin/env bash
# Writes the files from which clusterctl installs Drover.
#
# Usage: hack/manifests.sh REPOSITORY VERSION [IMAGE]
set -euo pipefail
root=$(dirname "$0")/..
release=$1/infrastructure-aws/$2
readonly unreleased=localhost/drover:dev

mkdir -p "$release"
"${XDG_CACHE_HOME:-$HOME/.cache}/drover/bin/kubectl" kustomize "$root/config/default" |
  sed "s|$unreleased|${3:-$unreleased}|" >"$release/infrastructure-components.yaml"
cp "$root/metadata.yaml" "$root"/templates/*.yaml "$release/"
