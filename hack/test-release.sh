#!/usr/bin/env bash
# Builds, scales and deletes a cluster on the lab with nothing but a release's files, far from the checkout.
# Then it runs the scenarios against that lab, through the set-up that is meant for kind and a real account.
#
# Usage: hack/test-release.sh RELEASE_DIRECTORY
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
away=$(mktemp -d)
export LAB_RELEASE=$away/infrastructure-aws/$(basename "$1")
mkdir "$away/infrastructure-aws"
cp -R "$1" "$LAB_RELEASE"
cp "$root/bin/lab" "$away/lab"
cd "$away"
trap 'cd "$away" && ./lab down && rm -rf "$away"' EXIT

(cd "$LAB_RELEASE" && sha256sum --check --quiet checksums.txt)
./lab demo
# shellcheck disable=SC1091 # The lab has just written it.
. .lab/env
[[ $(drover version --output short) == "$(basename "$1")" ]]
kubectl scale machinedeployment demo-md-0 --replicas 3
kubectl wait machinedeployment demo-md-0 --for 'jsonpath={.status.availableReplicas}=3' --timeout 5m
kubectl delete cluster demo --timeout 5m
drover orphans --exit-code --region "$AWS_REGION"

mkdir attached
cp .lab/kubeconfig attached/
cd "$root"
DROVER_ATTACH=$away/attached go test -count=1 -timeout 30m -parallel 1 -v -run '^TestScenario' ./test/e2e
