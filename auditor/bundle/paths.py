"""Where each piece of evidence lies in a bundle."""

MANIFEST = "evidence_manifest.json"
VERDICT = "verdict.json"
POLICY = "policy.yaml"
CHECKS = "checks.json"
FINDINGS = "findings.json"
CLAIM_INVENTORY = "claim_inventory.yaml"
CLAIM_VERDICTS = "claim_verdicts.json"

REPO_MANIFEST = "repo_snapshot/repo_manifest.json"
GIT_STATUS = "repo_snapshot/git_status.txt"
FILE_INVENTORY = "repo_snapshot/file_inventory.csv"
SOURCE_FACTS = "repo_snapshot/source_facts.json"
VENDORED_SOURCE = "repo_snapshot/source"
SBOM = "repo_snapshot/sbom.json"

ENVIRONMENT = "environment"
ENVIRONMENT_REPORT = "environment/environment.json"
LOOKUPS = "environment/index_lookups.json"
LOCK = "environment/requirements.txt"
PIP_INSPECT = "environment/pip_inspect.json"
VENDORED_PACKAGES = "environment/wheels"

EXECUTION = "execution"
COMMANDS = "execution/commands.jsonl"
TEST_REPORT = "execution/test_report.json"
INSPECTION = "execution/inspection.json"
STARTUPS = "execution/startups.json"
JUNIT = "execution/junit.xml"
COVERAGE = "execution/coverage.xml"
EXECUTED_NOTEBOOKS = "execution/executed_notebooks"

DATASET_MANIFEST = "data/dataset_manifest.yaml"
SCHEMAS = "data/schema_snapshot.json"
SPLIT_MANIFEST = "data/split_manifest.parquet"
DATA_HASHES = "data/data_hashes.txt"

RUN_MANIFEST = "training/run_manifest.json"
TRAIN_LOG = "training/train.log"
CHECKPOINT_HASHES = "training/checkpoint_hashes.txt"

PREDICTIONS = "metrics/predictions.parquet"
METRICS_REPORT = "metrics/metrics_report.json"
RECOMPUTE_LOG = "metrics/recompute_metrics.log"
SCORER_SPEC = "metrics/scorer_spec.json"
PERTURBED_RUN = "reruns/perturbed"

OUTPUT_MANIFEST = "outputs/output_manifest.json"
OUTPUT_HASHES = "outputs/output_hashes.txt"

RERUN = "reruns/rerun-1"
RERUN_DELTA = "reruns/rerun-1/delta.json"
RERUN_PREDICTIONS = "reruns/rerun-1/predictions.parquet"
RERUN_SCORER_SPEC = "reruns/rerun-1/scorer_spec.json"
RERUN_RESULTS = "reruns/rerun-1/results.json"
STALENESS = "reruns/rerun-1/staleness.json"

REBUILD_REPORT = "reruns/rebuild/comparison.json"

REPORT = "docs/audit_report.md"

ATTESTATIONS = "attestations"
LAYOUT = "attestations/root.layout"
