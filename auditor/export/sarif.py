"""SARIF 2.1.0, as GitHub's code scanning takes it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from posixpath import join
from typing import Any
from urllib.parse import quote

from auditor.files import sha256_bytes
from auditor.records.verdict import Finding, Severity
from auditor.report import parts
from auditor.report.blocks import one_line
from auditor.report.dossier import Dossier
from auditor.rules.engine import all_rules
from auditor.wording import shorten

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Severity.CRITICAL: "error", Severity.MAJOR: "warning", Severity.MINOR: "note"}
_SECURITY_SEVERITIES = {Severity.CRITICAL: "9.0", Severity.MAJOR: "7.0", Severity.MINOR: "3.0"}
_LONGEST_DESCRIPTION = 1024


def render_sarif(dossier: Dossier) -> str:
    judgement, revision = dossier.judgement, dossier.evidence.repo.revision
    # GitHub ignores suppressions, so a waived finding is a notification and no result.
    findings = parts.standing(judgement.findings)
    gravest = {finding.rule: finding for finding in reversed(findings)}
    names = sorted(gravest)
    seen: Counter[str] = Counter()
    results = []
    for finding in findings:
        identity = _identity(finding)
        seen[identity] += 1
        result = _result(dossier, finding) | {"ruleIndex": names.index(finding.rule)}
        results.append(result | {"partialFingerprints": {"primaryLocationLineHash": f"{identity}:{seen[identity]}"}})
    driver = {"name": "mlaudit", "version": version("mlaudit"), "rules": [_rule(gravest[name]) for name in names]}
    run: Json = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": list(_notifications(dossier))}],
        "results": results,
        "properties": {
            "gate": dossier.gate,
            "score": judgement.verdict.score,
            "level": judgement.verdict.level,
            "reasons": dossier.reasons,
            "auditId": dossier.chain.audit_id,
            "commit": revision.commit,
        },
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(finding: Finding) -> Json:
    """A later release may have made the bundle, with a rule that this one lacks."""
    rule = all_rules().get(finding.rule)
    explanation, fix = (rule.explanation, rule.fix) if rule else (finding.rule, finding.fix)
    severity = rule.severity if rule and rule.severity else finding.severity
    properties: Json = {"tags": [finding.category]}
    if finding.category == "security":
        properties["security-severity"] = _SECURITY_SEVERITIES[severity]
    return {
        "id": finding.rule,
        # A rule's title says what holds when it passes, which over an alert would read as praise.
        "shortDescription": {"text": _text(f"{finding.rule}: failed check “{rule.title}”" if rule else finding.rule)},
        "fullDescription": {"text": shorten(_text(explanation), _LONGEST_DESCRIPTION)},
        "help": {"text": _text(f"{explanation} Fix: {fix}.")},
        "defaultConfiguration": {"level": _LEVELS[severity]},
        "properties": properties,
    }


def _result(dossier: Dossier, finding: Finding) -> Json:
    where = [f"in {parts.place(finding)}"] if finding.cell else []
    lines = [finding.message, *where, *parts.notes(finding, dossier.judgement.claims)]
    result: Json = {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": {"text": "\n".join(map(_text, lines))},
        "locations": [{"physicalLocation": _location(dossier, finding)}],
        "properties": {"severity": finding.severity},
    }
    if baseline := dossier.judgement.baseline:
        result["baselineState"] = "new" if finding in baseline.new else "unchanged"
    return result


def _location(dossier: Dossier, finding: Finding) -> Json:
    """GitHub drops a result without a file and a line, so one about the whole repository goes on its README."""
    top = sorted(entry.path for entry in dossier.evidence.inventory if "/" not in entry.path)
    file = finding.file or next((name for name in top if name.lower().startswith("readme")), next(iter(top), "."))
    path = join(dossier.evidence.repo.revision.subfolder, file.lstrip("/"))
    # In a notebook the line counts within its cell, and not within the file.
    line = finding.line if finding.file and not finding.cell else None
    region: Json = {"startLine": max(line or 1, 1)}
    if line and finding.source_line:
        region["snippet"] = {"text": one_line(finding.source_line)}
    artifact = {"uri": quote(path.encode(errors="surrogateescape")), "uriBaseId": "%SRCROOT%"}
    return {"artifactLocation": artifact, "region": region}


def _identity(finding: Finding) -> str:
    """It outlives moved lines and changed counts."""
    what = finding.source_line.split() or re.sub(r"[\d.,]+", "", finding.message).split()
    return sha256_bytes(json.dumps([finding.rule, finding.file, what]).encode())[:16]


def _notifications(dossier: Dossier) -> Iterator[Json]:
    """What keeps a log without results from meaning that all is well."""
    judgement = dossier.judgement
    with_findings = {finding.rule for finding in judgement.findings}
    said = [
        parts.focus_notice(judgement),
        *(f"{dossier.gate}: {reason}" for reason in dossier.reasons),
        *(
            f"{check.status.capitalize()}: {check.name}. {check.reason}"
            for check in judgement.checks.checks
            if check.status == "skipped" or (check.status == "failed" and check.name not in with_findings)
        ),
        *(f"Not assessed: {topic}." for topic in judgement.checks.not_assessed),
        *(f"Waived: {f.rule} ({f.message}), {parts.waiver_terms(f.waiver)}" for f in judgement.findings if f.waiver),
    ]
    return ({"level": "warning", "message": {"text": _text(line)}} for line in said if line)


def _text(text: str) -> str:
    """In a SARIF message, braces make a placeholder and [text](target) makes a link."""
    text = one_line(text).replace("{", "{{").replace("}", "}}")
    return re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text
