claims:
- claim_id: C001
  claim_text: 'Logistic regression, Test accuracy: 0.840'
  source: README.md:15
  site:
    file: README.md
    line: 15
    cell: null
    text: '| Logistic regression | 0.840 | 0.704 |'
  claim_type: metrics
  expected_evidence:
  - metrics/predictions.parquet
  - metrics/metrics_report.json
  statement:
    metric: accuracy
    written: '0.840'
    value: 0.84
    step: 0.001
    comparison: equal
    upper: null
    spread: null
    split: test
    model: Logistic regression
    average: null
    class_label: null
    aside: null
    alternatives: []
    condition: null
    iteration: null
  tolerance: null
  sample_output: false
  origin: readme
  fact: null
- claim_id: C002
  claim_text: 'Logistic regression, Test F1: 0.704'
  source: README.md:15
  site:
    file: README.md
    line: 15
    cell: null
    text: '| Logistic regression | 0.840 | 0.704 |'
  claim_type: metrics
  expected_evidence:
  - metrics/predictions.parquet
  - metrics/metrics_report.json
  statement:
    metric: f1
    written: '0.704'
    value: 0.704
    step: 0.001
    comparison: equal
    upper: null
    spread: null
    split: test
    model: Logistic regression
    average: null
    class_label: null
    aside: null
    alternatives: []
    condition: null
    iteration: null
  tolerance: null
  sample_output: false
  origin: readme
  fact: null
