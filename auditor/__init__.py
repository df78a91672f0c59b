"""mlaudit's Python API: `audit()` and `verify()`, and the errors that they raise. All else is private."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from auditor.errors import AuditError, EvidenceError

if TYPE_CHECKING:
    from auditor.records.judgement import AuditResult

__all__ = ["AuditError", "EvidenceError", "audit", "verify"]

_Path = str | PathLike[str]


def audit(
    repo: _Path = ".",
    *,
    level: str = "quick",
    out: _Path = "audit_artifacts",
    claims: _Path | None = None,
    key: _Path | None = None,
    **options: Any,
) -> "AuditResult":
    """Audit a repository, write the bundle to `out`, and return its conclusion.

    `options` are those of `mlaudit run`: commit, worktree, workflows, commands, inputs, sandbox, policy,
    timeout and so on. Raises AuditError when the audit cannot be made.
    """
    from auditor.pipeline import run_audit
    from auditor.stages.request import AuditRequest, NoProgress, parse_level

    request = AuditRequest(
        repo=str(repo),
        level=parse_level(level),
        out=Path(out),
        claims=None if claims is None else Path(claims),
        key=None if key is None else Path(key),
        **options,
    )
    return run_audit(request, NoProgress()).result


def verify(
    bundle: _Path,
    *,
    keys: Sequence[_Path] = (),
    policy: str = "default",
    commit: str | None = None,
    min_level: str | None = None,
    artifacts: Sequence[_Path] = (),
) -> "AuditResult":
    """Verify a bundle offline, as `mlaudit attest verify` does. Raises EvidenceError when it does not verify."""
    from auditor.attest.keys import load_trusted_keys
    from auditor.bundle.reader import Bundle
    from auditor.policy.verify import Demands, verify_bundle
    from auditor.stages.request import parse_level

    level = None if min_level is None else parse_level(min_level)
    demands = Demands(policy, commit, level, [Path(artifact) for artifact in artifacts])
    return verify_bundle(Bundle(Path(bundle)), load_trusted_keys(map(Path, keys)), demands)[0]
