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
    - |
      if [ "${MLAUDIT_SIGNING_KEY+given}" ]; then
        grep -qs '[^[:space:]]' "$MLAUDIT_SIGNING_KEY" || { echo "MLAUDIT_SIGNING_KEY is empty, or not of type File" >&2; exit 2; }
        install -D -m 600 "$MLAUDIT_SIGNING_KEY" "$MLAUDIT_CONFIG_DIR/signing-key.pem"
      fi
    - status=0
    - mlaudit run --level "$LEVEL" --policy "$POLICY" --out audit_artifacts >/dev/null || status=$?
    - rm -rf audit_artifacts.private # So that the job's log shows no more than the bundle does.
    - mlaudit attest show audit_artifacts
    - mlaudit export audit_artifacts --policy "$POLICY" --format junit --out mlaudit-junit.xml
    - exit "$status"
  artifacts:
    when: always
    expose_as: Audit
    paths: [audit_artifacts/]
    reports:
      junit: mlaudit-junit.xml
