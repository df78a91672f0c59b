"""Finds the report of the code as it was before the fix."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from auditor.codeaudit.fix.records import EarlierReport, Origin
from auditor.codeaudit.review.ledger import Ledger
from auditor.codeaudit.review.session import BASELINE_FILE
from auditor.codeaudit.revision import code_at
from auditor.codeaudit.scan import scan
from auditor.codeaudit.state import State, read_scan
from auditor.errors import AuditError
from auditor.files import sha256_bytes
from auditor.records.code import CodeScan
from auditor.repo.config_model import CodeSettings


@dataclass(frozen=True)
class Earlier:
    scan: CodeScan
    origin: Origin
    commit: str | None = None

    def why_incomparable(self, now: CodeScan) -> str | None:
        if self.origin == "file" and self.scan.files and self.scan.files.keys().isdisjoint(now.files):
            return "it has no file in common with this project"
        return now.why_incomparable(self.scan)

    def described(self, comparable: bool) -> EarlierReport:
        digest = sha256_bytes(self.scan.model_dump_json().encode())
        return EarlierReport(origin=self.origin, sha256=digest, commit=self.commit, comparable=comparable)


def from_file(path: Path) -> Earlier:
    if not path.is_file():
        raise AuditError(f"--report: there is no file {path}")
    return Earlier(read_scan(path), "file")


def from_commit(state: State, revision: str, settings_of: Callable[[Path], CodeSettings]) -> Earlier:
    """With that commit's own settings, so that a change which loosens them is not taken for a fix."""
    with code_at(state, revision) as old:
        return Earlier(scan(old.root, settings_of(old.root), old.hidden), "commit", old.commit)


def from_state(state: State, ledger: Ledger) -> Earlier | None:
    """The review's own scan while it holds a target that had to change, since a later one may be of the fix."""
    if (path := state.reports / BASELINE_FILE).exists():
        baseline = read_scan(path)
        if any(each and each.disposition.demands_change for each in map(ledger.standing, baseline.candidates)):
            return Earlier(baseline, "review")
    last = state.last_scan()
    return Earlier(last, "last-scan") if last else None
