#!/bin/bash
# Installs mlaudit from the action's own checkout, with the locked versions of its dependencies.
set -euo pipefail
# The workspace is untrusted: from there, Python would import its files and uv would read its settings.
cd "$GITHUB_ACTION_PATH"

if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "::error title=mlaudit::mlaudit needs python3 to be 3.11 or later; run actions/setup-python first."
    exit 2
fi

# GitHub's runners are thrown away after the job. One of your own is left as it is.
if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ]; then
    command -v bwrap >/dev/null || { sudo apt-get update -qq && sudo apt-get install -qq bubblewrap >/dev/null; }
    # From Ubuntu 24.04, AppArmor denies the user namespaces that a sandbox needs.
    sudo sysctl --quiet --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
fi

home=$(mktemp -d "$RUNNER_TEMP/mlaudit-install.XXXXXX")
python3 -m venv "$home/venv"
"$home/venv/bin/pip" install --quiet --disable-pip-version-check "$(grep -o '^uv==[0-9.]*' requirements.lock)"
"$home/venv/bin/uv" pip install --quiet --no-python-downloads --python "$home/venv" --constraints requirements.lock .

# Only this command goes on PATH, so that later steps keep their own Python.
mkdir "$home/bin"
ln -s "$home/venv/bin/mlaudit" "$home/bin/"
echo "$home/bin" >>"$GITHUB_PATH"
