# Copy into .gitlab-ci.yml. Set MLAUDIT_SOURCE to where you keep mlaudit, at a commit id.
# To sign with your key, add a protected variable of type File named MLAUDIT_SIGNING_KEY.
# The runner must let a job make user namespaces; `mlaudit doctor` tells.
mlaudit:
  stage: test
  image: python:3.12-bookworm
  variables:
    MLAUDIT_SOURCE: git+https://example.org/OWNER/mlaudit.git@COMMIT
    MLAUDIT_CONFIG_DIR: /tmp/mlaudit-config
    LEVEL: standard
    POLICY: default
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables: {LEVEL: quick, POLICY: pull-request}
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - apt-get update -qq && apt-get install -qq bubblewrap
    - pip install --quiet "$MLAUDIT_SOURCE"
  script:
    - if [ -n "${MLAUDIT_SIGNING_KEY:-}" ]; then install -D -m 600 "$MLAUDIT_SIGNING_KEY" "$MLAUDIT_CONFIG_DIR/signing-key.pem"; fi
    - status=0
    - mlaudit run --level "$LEVEL" --policy "$POLICY" --out audit_artifacts || status=$?
    - mlaudit export audit_artifacts --policy "$POLICY" --format junit --out mlaudit-junit.xml
    - exit "$status"
  artifacts:
    when: always
    expose_as: Audit
    paths: [audit_artifacts/]
    reports:
      junit: mlaudit-junit.xml
