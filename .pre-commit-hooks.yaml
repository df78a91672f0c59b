- id: mlaudit
  name: mlaudit
  description: A quick audit of what is about to be committed. The latest bundle is kept in the .git folder.
  language: python
  entry: >-
    sh -c 'kept=$(git rev-parse --git-path mlaudit-hook) && rm -rf "$kept" &&
    exec mlaudit run --worktree --policy pull-request --out "$kept/bundle" "$@"' mlaudit
  pass_filenames: false
  require_serial: true
  files: \.(py|ipynb|md|rst|txt|toml|cfg|lock|ya?ml|json|pkl|pickle|joblib|pt|pth)$|(^|/)(Makefile|Pipfile|\.env[^/]*)$
