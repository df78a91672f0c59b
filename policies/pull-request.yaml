# For every change, usually at the quick level: only a critical finding or a very low score blocks a merge.
version: 1
name: pull-request
extends: default

thresholds:
  pass: 70
  conditional: 50
