"""For --redact: keeps what the audited code printed out of the bundle, whichever stage writes it."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import BaseModel

from auditor.bundle import paths
from auditor.bundle.writer import BundleWriter
from auditor.claims.candidates import name_words
from auditor.files import sha256_bytes
from auditor.records.claims import Claim, ClaimInventory, MetricStatement
from auditor.records.execution import FailedTest, Failure, Receipt
from auditor.records.metrics import ReportedValue
from auditor.records.source import Startup
from auditor.records.staleness import Drift
from auditor.redact import WITHHELD

_PRINTED = re.compile(rf".*\.std(?:out|err)\.txt|.*/executed_notebooks/.*|{re.escape(paths.JUNIT)}")
# Rules read this much of a message, and it names code, not data.
_MISSING_MODULE = re.compile(r"No module named '?[\w.]+'?")
_QUOTES_A_MESSAGE = re.compile(r"(and without it gives|could not start a kernel:) .*", re.S)


class WithholdingWriter(BundleWriter):
    _claims: Sequence[Claim] = ()

    def write(self, path: str, content: bytes | str) -> None:
        if _PRINTED.fullmatch(path):
            data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
            path, content = _digest_path(path), f"{sha256_bytes(data)}  {posixpath.basename(path)}\n"
        super().write(path, content)

    def write_record(self, path: str, record: BaseModel) -> None:
        if isinstance(record, ClaimInventory):
            self._claims = record.claims
        super().write_record(path, _without_output(record, self._claims))

    def write_records(self, path: str, records: Iterable[BaseModel]) -> None:
        super().write_records(path, (_without_output(record, self._claims) for record in records))


def _digest_path(path: str) -> str:
    return f"{path}.sha256" if _PRINTED.fullmatch(path) else path


def _without_output(value: Any, claims: Sequence[Claim]) -> Any:
    if isinstance(value, list):
        return [_without_output(item, claims) for item in value]
    if isinstance(value, dict):
        return {key: _without_output(item, claims) for key, item in value.items()}
    if not isinstance(value, BaseModel):
        return value
    fields = {name: _without_output(field, claims) for name, field in value}
    return value.model_copy(update=fields | _replacements(value, claims))


def _replacements(record: BaseModel, claims: Sequence[Claim]) -> dict[str, Any]:
    match record:
        case Receipt():
            logs = {"stdout": _digest_path(record.stdout), "stderr": _digest_path(record.stderr)}
            return {**logs, "probe_trouble": [WITHHELD] * len(record.probe_trouble)}
        case Failure(cause="error"):
            return {"message": ": ".join(filter(None, [record.exception, _message(record.message)]))}
        case Failure():
            return {"message": _QUOTES_A_MESSAGE.sub(rf"\1 {WITHHELD}", record.message)}
        case FailedTest():
            # A parametrised test has its arguments in its name.
            return {"name": record.name.partition("[")[0], "message": _message(record.message)}
        case Startup(message=str(message)):
            return {"message": _message(message)}
        case ReportedValue():
            return {"text": WITHHELD, "statement": _statement(record.statement, claims)}
        case Drift(depends_on_versions=True):
            return {"message": "a saved number differs from that of a fresh run"}
    return {}


def _statement(said: MetricStatement, claims: Sequence[Claim]) -> MetricStatement:
    """A model's printed name stays where a claim has it too, since the two are matched by it."""
    words = {name: WITHHELD for name in ("model", "condition", "aside") if getattr(said, name)}
    claimed = (claim.statement.model for claim in claims if claim.statement and claim.statement.model)
    if said.model and (same := next((name for name in claimed if name_words(name) == name_words(said.model)), None)):
        words["model"] = same
    return said.model_copy(update=words)


def _message(printed: str) -> str:
    missing = _MISSING_MODULE.search(printed)
    return missing[0] if missing else WITHHELD
