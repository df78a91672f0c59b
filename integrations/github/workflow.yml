# Copy to .github/workflows/audit.yml. Replace OWNER and COMMIT by where you keep mlaudit, and a commit id of it.
name: Audit

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  pull-request:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/mlaudit@COMMIT
        with:
          policy: pull-request

  main:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      actions: read # In a private repository, the upload to code scanning needs it.
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/mlaudit@COMMIT
        with:
          level: standard
          signing-key: ${{ secrets.MLAUDIT_SIGNING_KEY }}
          upload-sarif: true
