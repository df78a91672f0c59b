"""Verifies a bundle, then writes it in one format."""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from auditor.attest.trust import Trust
from auditor.bundle.archive import open_bundle
from auditor.bundle.reader import Bundle
from auditor.errors import AuditError
from auditor.export.compliance import write_compliance_zip
from auditor.export.junit import render_junit
from auditor.export.sarif import render_sarif
from auditor.policy.verify import Demands, verify_bundle
from auditor.records.judgement import AuditResult
from auditor.report import outline
from auditor.report.dossier import Dossier
from auditor.report.html import render_html
from auditor.report.markdown import render_report

STANDARD_OUTPUT = Path("-")

_TEXTS: dict[str, Callable[[Dossier], str]] = {
    "html": render_html,
    "markdown": render_report,
    "summary": partial(render_report, chosen=outline.SUMMARY),
    "sarif": render_sarif,
    "junit": render_junit,
}


def export_bundle(source: Path, form: str, out: Path, trust: Trust, demands: Demands) -> AuditResult:
    """Nothing is written unless the bundle verifies, and then `out` appears whole or not at all."""
    if out != STANDARD_OUTPUT and Path(os.path.realpath(out)).is_relative_to(os.path.realpath(source)):
        raise AuditError(f"{out} would change the bundle, which then would not verify; choose another --out")
    with open_bundle(source) as bundle:
        result, evidence = verify_bundle(bundle, trust, demands)
        assert result.chain is not None
        write = partial(_write, form, bundle, Dossier.of(bundle, evidence, result, result.chain))
        try:
            _deliver(write, out)
        except OSError as error:
            raise AuditError(f"cannot write {out}: {error.strerror}") from error
    return result


def _write(form: str, bundle: Bundle, dossier: Dossier, file: BinaryIO) -> None:
    if form == "compliance":
        write_compliance_zip(bundle, dossier, file)
    else:
        file.write(_TEXTS[form](dossier).encode())


def _deliver(write: Callable[[BinaryIO], None], out: Path) -> None:
    if out == STANDARD_OUTPUT:
        write(sys.stdout.buffer)
    elif out.exists() and not out.is_file():  # Such as a pipe, which must not be replaced.
        with out.open("wb") as file:
            write(file)
    else:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".mlaudit-export-", dir=out.parent) as folder:
            with Path(folder, "export").open("wb") as file:
                write(file)
            os.replace(file.name, out)
