# For every change, usually at the quick level: a critical finding, failing tests or a very low score block a merge.
version: 1
name: pull-request
extends: default

require:
  level: quick

thresholds:
  pass: 70
  conditional: 50
