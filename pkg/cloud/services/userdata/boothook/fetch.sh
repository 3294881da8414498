#!/bin/bash
# Fetches this instance's bootstrap data and hands it to cloud-init.
set -o errexit -o nounset -o pipefail
umask 077

BACKEND='@BACKEND@'
REGION='@REGION@'
STEM='@STEM@'
CHUNKS='@CHUNKS@'
SHARED='@SHARED@'
TARGET='@TARGET@'

# A boothook runs on every boot, and again after the restart below.
if [[ -e $TARGET ]]; then
  exit 0
fi

export PATH="$PATH:/usr/local/sbin:/usr/local/bin:/snap/bin"
export AWS_PAGER='' AWS_RETRY_MODE=standard

log() {
  printf 'bootstrap data: %s\n' "$*" >&2
}

fail() {
  log "$*"
  exit 1
}

call() {
  aws --region "$REGION" --output text --cli-connect-timeout 10 --cli-read-timeout 30 "$@"
}

# Both backends answer in base64.
fetch_chunk() {
  if [[ $BACKEND == secrets-manager ]]; then
    call secretsmanager get-secret-value --secret-id "$1" --query SecretBinary
  else
    call ssm get-parameter --name "$1" --with-decryption --query Parameter.Value
  fi | base64 --decode >"$work/chunk"
}

delete_chunk() {
  if [[ $BACKEND == secrets-manager ]]; then
    call secretsmanager delete-secret --secret-id "$1" --force-delete-without-recovery
  else
    call ssm delete-parameter --name "$1"
  fi >/dev/null
}

# Any error is worth another try: on a new instance the chunk, the role's
# credentials and its permissions can all lag.
retry() {
  local attempts=$1 attempt pause=1
  shift
  for ((attempt = 1; ; attempt++)); do
    if "$@"; then
      return 0
    fi
    if ((attempt == attempts)); then
      return 1
    fi
    sleep "$((pause + RANDOM % pause))"
    pause=$((pause < 16 ? pause * 2 : pause))
  done
}

command -v aws >/dev/null ||
  fail "this image has no aws CLI; use one that has, or set cloudInit.insecureSkipSecretsManager"

# Beside the target, so that the move is atomic.
work=$(mktemp -d "$TARGET.XXXXXX")
trap 'rm -rf "$work"' EXIT

for ((n = 0; n < CHUNKS; n++)); do
  retry 10 fetch_chunk "$STEM$n" ||
    fail "cannot fetch $STEM$n; check the instance profile and the route to $BACKEND in $REGION"
  cat "$work/chunk" >>"$work/packed"
done
gzip --decompress <"$work/packed" >"$work/data" || fail "the chunks $STEM* are damaged; replace this machine"
# The chunks are about to go, so this copy must survive a power cut.
sync "$work/data"
mv "$work/data" "$TARGET"
sync "${TARGET%/*}"
rm -rf "$work"

if [[ $SHARED == false ]]; then
  for ((n = 0; n < CHUNKS; n++)); do
    retry 2 delete_chunk "$STEM$n" || log "cannot delete $STEM$n; leaving it to the controller"
  done
fi

# cloud-init looked for the file before it ran this script. The restart ends
# that run, and this script with it, before the run caches what it read. Images
# that read the file themselves comment the command out: keep it on one line.
log "wrote $TARGET"
systemctl restart cloud-init || fail "cannot make cloud-init read $TARGET; the image needs cloud-init.service"
