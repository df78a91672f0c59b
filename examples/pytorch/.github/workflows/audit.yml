name: audit
on: [push, pull_request]
permissions:
  contents: read
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # Until mlaudit is on an index, this variable says where to install it from.
      - run: pipx install "$MLAUDIT"
        env:
          MLAUDIT: ${{ vars.MLAUDIT_SOURCE }}
      - run: mlaudit run --level standard
