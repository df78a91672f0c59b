# For a model that is about to be deployed.
version: 1
name: production
extends: default

require:
  level: forensic
  hermetic: true
  gold_standard: true
  max_severity: minor
