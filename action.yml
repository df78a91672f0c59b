name: mlaudit
description: Rebuilds an ML repository in a sandbox, checks its claims, and signs the evidence.
branding: {icon: check-square, color: blue}

inputs:
  path:
    description: The folder to audit.
    default: .
  level:
    description: quick, standard or forensic.
    default: quick
  policy:
    description: A built-in policy's name, or a file.
    default: default
  sandbox:
    description: auto, docker, nix, bubblewrap or unshare.
    default: auto
  baseline:
    description: An earlier bundle or compliance zip, to tell new findings from standing ones.
    default: ""
  fail-on:
    description: gate fails the job by the gate, new by what the baseline did not have, and never only when no audit could be made.
    default: gate
  signing-key:
    description: A private key as PEM text, from a secret; an empty one fails the job. With none and no Sigstore, a key that only this runner knows signs.
    default: none
  sigstore:
    description: Sign with the job's identity, which writes to Sigstore's public log. The job needs `id-token write`.
    default: "false"
  trusted-key:
    description: The file of a public key that signed the baseline, or the layout where an owner signed that.
    default: ""
  arguments:
    description: More arguments for `mlaudit run`, one a line. No shell reads them.
    default: ""
  upload-sarif:
    description: Send the findings to code scanning. The job needs `security-events write` and `actions read`.
    default: "false"
  artifact-name:
    description: The name to upload the bundle and the exports under. Empty uploads nothing.
    default: mlaudit
  install:
    description: false uses the mlaudit that is on PATH.
    default: "true"

outputs:
  gate:
    description: PASS, CONDITIONAL_PASS, ESCALATE or FAIL.
    value: ${{ steps.audit.outputs.gate }}
  score:
    description: From 0 to 100.
    value: ${{ steps.audit.outputs.score }}
  bundle:
    description: The bundle's folder.
    value: ${{ steps.audit.outputs.bundle }}
  private:
    description: The folder on the runner with all that the bundle withholds. It is not uploaded.
    value: ${{ steps.audit.outputs.private }}
  results:
    description: The folder with the bundle, report.html, audit.sarif and junit.xml.
    value: ${{ steps.audit.outputs.results }}

# Inputs reach the scripts as environment variables alone, so that no input can become code.
runs:
  using: composite
  steps:
    - name: Install mlaudit
      if: inputs.install == 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/integrations/github/install.sh"

    - name: Audit
      id: audit
      shell: bash
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_LEVEL: ${{ inputs.level }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SIGNING_KEY: ${{ inputs.signing-key }}
        INPUT_SIGSTORE: ${{ inputs.sigstore }}
        INPUT_TRUSTED_KEY: ${{ inputs.trusted-key }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
      run: bash "$GITHUB_ACTION_PATH/integrations/github/audit.sh"

    - name: Upload the bundle
      if: inputs.artifact-name != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.audit.outputs.results }}
        include-hidden-files: true # A bundle with a file left out does not verify.
        if-no-files-found: error

    - name: Upload the findings
      if: inputs.upload-sarif == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.audit.outputs.results }}/audit.sarif
        category: mlaudit/${{ inputs.level }}/${{ inputs.path }}

    - name: Apply the gate
      if: inputs.fail-on != 'never'
      shell: bash
      env:
        STATUS: ${{ steps.audit.outputs.status }}
        GATE: ${{ steps.audit.outputs.gate }}
      run: |
        [ "$STATUS" = 0 ] || echo "::error title=mlaudit::The gate is $GATE. The job summary says why."
        exit "$STATUS"
