from typer.testing import CliRunner

from auditor.cli import app
from tests.projects import EXAMPLES, ROOT, Audited

KEPT = Audited(EXAMPLES / "honest", ROOT / "attestations/format-1/bundle")
KEPT_KEY = ("--key", ROOT / "attestations/format-1/signer.pub")


def exported(audited, form, out, *arguments):
    """Runs `mlaudit export` in this process."""
    line = ["export", audited.bundle, "--format", form, "--out", out, *arguments]
    assert CliRunner().invoke(app, list(map(str, line)), catch_exceptions=False).exit_code == 0
    return out
