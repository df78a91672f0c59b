version: 1
name: release
weights:
  integrity: 10.0
  environment: 15.0
  dependencies: 10.0
  code: 15.0
  data: 15.0
  training: 10.0
  metrics: 10.0
  outputs: 5.0
  security: 5.0
  auditability: 5.0
thresholds:
  pass: 80
  conditional: 70
penalties:
  critical: 1.0
  major: 0.5
  minor: 0.1
tolerance_ceiling: 0.01
bands:
- name: Narrative-only
  min_score: 0
- name: Runnable-by-author
  min_score: 25
- name: Partially auditable
  min_score: 50
- name: Reproducible with receipts
  min_score: 70
  min_level: standard
- name: Forensic-ready
  min_score: 85
  min_level: standard
  needs_gold_standard: true
minimal_standard:
- install-failed
- documented-commands
- tests-failed
- no-tests
- secret-committed
- notebook-only-path
- data-manifest
- run-manifest
- frozen-predictions
- output-digests
gold_standard:
- immutable-environment
- sbom
- signed-provenance
- model-card
- dataset-card
- challenge-failed
- rerun-mismatch
- fold-evidence
- ci-gate
require:
  level: forensic
  max_severity: none
waivers:
- rule: no-tests
  owner: Maintainers
  reason: The example leaves its tests out.
  expires: '2026-12-31'
