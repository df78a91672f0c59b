#!/bin/bash
# Audits, exports and writes the job summary. A failing gate is an output, so that the uploads still happen.
set -euo pipefail

MOST_SUMMARY_BYTES=1000000 # GitHub drops a summary of more than 1 MiB.

refuse() {
    echo "::error title=mlaudit::$1"
    exit 2
}

work=$(mktemp -d "$RUNNER_TEMP/mlaudit.XXXXXX")
results=$work/results
bundle=$results/bundle
run=(--level="$INPUT_LEVEL" --policy="$INPUT_POLICY" --sandbox="$INPUT_SANDBOX")
trust=(--policy="$INPUT_POLICY")

case $INPUT_FAIL_ON in
gate | never) ;;
new) run+=(--fail-on=new) ;;
*) refuse "fail-on is gate, new or never." ;;
esac
case $INPUT_SIGSTORE in
true) run+=(--sign=sigstore) ;;
false) ;;
*) refuse "sigstore is true or false." ;;
esac
# A secret that is not set, or that a fork's job may not read, arrives as empty text.
[[ $INPUT_SIGNING_KEY =~ [^[:space:]] ]] ||
    refuse "signing-key is empty. Set its secret, or leave the input out to sign with a key that only this runner knows."
if [ -n "$INPUT_BASELINE" ]; then
    run+=(--baseline="$INPUT_BASELINE" ${INPUT_TRUSTED_KEY:+--baseline-key="$INPUT_TRUSTED_KEY"})
fi
while IFS= read -r argument; do
    [ -z "$argument" ] || run+=("$argument")
    case $argument in --trust-config=* | --trust-store=*) trust+=("$argument") ;; esac
done <<<"${INPUT_ARGUMENTS//$'\r'/}"

# What the repository prints must not be taken for a workflow command.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
echo "::stop-commands::$token"
trap 'rm -rf "$work/config"; echo "::$token::"' EXIT

if [ "$INPUT_SIGNING_KEY" != none ]; then
    # As mlaudit's own key, it both signs and is trusted.
    store=${MLAUDIT_CONFIG_DIR:-${XDG_CONFIG_HOME:-$HOME/.config}/mlaudit}/trust.yaml
    export MLAUDIT_CONFIG_DIR=$work/config
    (umask 077 && mkdir "$MLAUDIT_CONFIG_DIR" && echo "$INPUT_SIGNING_KEY" >"$MLAUDIT_CONFIG_DIR/signing-key.pem")
    [ ! -f "$store" ] || cp "$store" "$MLAUDIT_CONFIG_DIR/" # A runner's revocations still hold.
fi
unset INPUT_SIGNING_KEY

status=0
mlaudit run "${run[@]}" --out="$work/bundle" --json -- "$INPUT_PATH" >"$work/result.json" || status=$?
case $status in
0 | 1 | 3) ;;
*) exit "$status" ;;
esac
# Away from its private folder, which neither the upload nor the job's log may show.
mkdir "$results"
mv "$work/bundle" "$bundle"
result() { jq --raw-output "$1 // empty" "$work/result.json"; }
mlaudit attest show "$bundle"

if [ -n "$(result .chain.signer.identity)" ]; then
    trust+=(--identity="$(result .chain.signer.identity)" --issuer="$(result .chain.signer.issuer)")
elif [ -n "$(result .chain.signer.owner_key_id)" ]; then
    trust+=(--key="${INPUT_TRUSTED_KEY:?must name the public key of the owner of the layout}")
fi
for export in html:report.html sarif:audit.sarif junit:junit.xml summary:summary.md; do
    mlaudit export "$bundle" "${trust[@]}" --format="${export%:*}" --out="$results/${export#*:}"
done
head --bytes="$MOST_SUMMARY_BYTES" "$results/summary.md" >>"$GITHUB_STEP_SUMMARY"

{
    echo "status=$status"
    echo "gate=$(result .gate)"
    echo "score=$(result .score)"
    echo "bundle=$bundle"
    echo "private=$work/bundle.private"
    echo "results=$results"
} >>"$GITHUB_OUTPUT"
