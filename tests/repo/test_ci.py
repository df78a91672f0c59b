import pytest

from auditor.repo.ci import ci_gates
from tests.projects import write_files

WORKFLOW = ".github/workflows/audit.yml"


@pytest.mark.parametrize(
    ("path", "line", "gates"),
    [
        (WORKFLOW, "- run: mlaudit run . --level standard", True),
        (WORKFLOW, "- uses: example/mlaudit@v1", True),
        (".gitlab-ci.yml", "script: [mlaudit attest verify audit]", True),
        (WORKFLOW, "# - run: mlaudit run .", False),
        (WORKFLOW, "- run: mlaudit run . \\\n  --level standard || true", False),
        (WORKFLOW, "- run: pip install mlaudit", False),
        ("docs/ci.yml", "- run: mlaudit run .", False),
    ],
)
def test_ci_gates_only_where_it_runs_an_audit_and_keeps_the_result(tmp_path, path, line, gates):
    assert ci_gates(write_files(tmp_path, {path: line}), [path]) == ([path] if gates else [])
