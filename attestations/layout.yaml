# The in-toto layout of a bundle, by the first format version that has it. It serves later formats until the next
# entry, so that the layouts which owners have signed stay valid.
#
# A verifier compares a bundle's layout byte for byte with the one made from this file, so nothing
# that a released level uses may change. Add an entry instead.
#
# Each step lists the rules for its products, in order; `*` also matches `/`. The rest is derived:
# the product rules end in `DISALLOW *`, and a step's materials must hold all that earlier steps
# REQUIRE, must MATCH the earlier steps' products, and may hold nothing else.

1:
  expires: "2126-01-01T00:00:00Z"

  levels:
    quick: [snapshot, environment, execution, verdict]
    standard: [snapshot, environment, execution, data, training, metrics, outputs, rerun, verdict]
    forensic: [snapshot, environment, execution, data, training, metrics, outputs, rerun, challenge, verdict]
    # No level of audit, but the bundle of `mlaudit robust run`.
    robustness: [plan, baseline, exact-rerun, alternatives, decision]

  products:
    snapshot:
      - REQUIRE repo_snapshot/repo_manifest.json
      - REQUIRE repo_snapshot/file_inventory.csv
      - REQUIRE claim_inventory.yaml
      - DISALLOW repo_snapshot/sbom.json
      - CREATE repo_snapshot/*
      - CREATE claim_inventory.yaml
    environment:
      - REQUIRE environment/environment.json
      - CREATE environment/*
      - CREATE repo_snapshot/sbom.json
    execution:
      - CREATE execution/*
    data:
      - CREATE data/*
    training:
      - CREATE training/*
    metrics:
      - CREATE metrics/*
      - CREATE reruns/perturbed/*
    outputs:
      - CREATE outputs/*
    rerun:
      - CREATE reruns/rerun-*
    challenge:
      - CREATE reruns/challenge-*
    verdict:
      - REQUIRE policy.yaml
      - REQUIRE checks.json
      - REQUIRE findings.json
      - REQUIRE claim_verdicts.json
      - REQUIRE verdict.json
      - REQUIRE docs/audit_report.md
      - REQUIRE evidence_manifest.json
      - CREATE docs/*
      - CREATE attestations/*.jsonl
      - CREATE attestations/*.json
      - CREATE reruns/rebuild/*
      # Then any other file at the top level, and none in a folder.
      - DISALLOW */*
      - CREATE *

    plan:
      - REQUIRE plan.json
      - CREATE plan.json
      - CREATE plan/*
    baseline:
      - CREATE baseline/*
    exact-rerun:
      - CREATE exact_rerun/*
    alternatives:
      - CREATE alternatives/*
    decision:
      - REQUIRE results.csv
      - REQUIRE decision.json
      - REQUIRE evidence_manifest.json
      - CREATE docs/*
      - CREATE attestations/*.jsonl
      - CREATE attestations/*.json
      - DISALLOW */*
      - CREATE *
