"""Holds a bundle's evidence against the controls in controls.yaml. Evidence supports a control; it never meets one."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

from auditor.bundle import codec
from auditor.records.base import Record
from auditor.records.claims import Verdict
from auditor.records.judgement import Judgement
from auditor.records.verdict import Category, Check
from auditor.report import parts

Support = Literal["supports", "supports in part", "shows a defect", "gap", "outside the audit"]

_FILE = "controls.yaml"


class Topic(Record):
    files: list[str]
    categories: list[Category]
    checks: list[str] = []  # Besides those of its categories.
    claims: bool = False  # Whether the verdicts on claimed results bear on it.


class Control(Record):
    id: str
    asks: str
    topics: list[str] = []
    beyond: str = ""


class Catalogue(Record):
    topics: dict[str, Topic]
    frameworks: dict[str, list[Control]]


@dataclass(frozen=True)
class Assessment:
    framework: str
    control: Control
    support: Support
    evidence: Sequence[str] = ()
    passed: Sequence[str] = ()
    gaps: Sequence[str] = ()


def catalogue() -> Catalogue:
    return Catalogue.model_validate(codec.decode(_FILE, files(__package__).joinpath(_FILE).read_bytes()))


def assess(judgement: Judgement, present: Collection[str]) -> list[Assessment]:
    """`present` are the bundle's files."""
    known = catalogue()
    return [
        _assess(framework, control, [known.topics[name] for name in control.topics], judgement, present)
        for framework, controls in known.frameworks.items()
        for control in controls
    ]


def _assess(
    framework: str, control: Control, topics: Sequence[Topic], judgement: Judgement, present: Collection[str]
) -> Assessment:
    if not topics:
        return Assessment(framework, control, "outside the audit")
    wanted = [path for topic in topics for path in topic.files]
    checks = [
        check
        for check in judgement.checks.checks
        if any(check.category in topic.categories or check.name in topic.checks for topic in topics)
    ]
    passed = [check.name for check in checks if check.status == "passed"]
    failed = [check for check in checks if check.status == "failed"]
    with_findings = {finding.rule for finding in judgement.findings}
    defects = [_failure(check, judgement) for check in failed if check.name in with_findings]
    gaps = [f"{check.name} was skipped: {check.reason}" for check in checks if check.status == "skipped"]
    # These fail for want of evidence, which shows no defect.
    gaps += [_failure(check, judgement) for check in failed if check.name not in with_findings]
    gaps += _unassessed(topics, judgement)
    if any(topic.claims for topic in topics):
        defects += _claims(judgement, Verdict.REFUTED)
        gaps += _claims(judgement, Verdict.INCONCLUSIVE, Verdict.NOT_TESTED)
    evidence = [path for path in wanted if path in present]
    if absent := [path for path in wanted if path not in present]:
        gaps.append(f"The bundle has no {', '.join(absent)}.")
    # A list of claims that nothing tested, say, is no evidence of a result.
    is_empty = not passed or not any(topic.files[0] in present for topic in topics)
    support: Support = (
        "shows a defect" if defects else "gap" if is_empty else "supports in part" if gaps else "supports"
    )
    return Assessment(framework, control, support, evidence, passed, [*defects, *gaps])


def _failure(check: Check, judgement: Judgement) -> str:
    """A waiver lifts the gate, and leaves the fact as it is."""
    uses = [use for use in judgement.verdict.waivers if (use.rule, use.status) == (check.name, "applied")]
    return f"{check.name} failed: {check.reason}" + "".join(f" Waived {parts.waiver_terms(use)}" for use in uses)


def _unassessed(topics: Sequence[Topic], judgement: Judgement) -> Iterator[str]:
    made = {check.category for check in judgement.checks.checks}
    if missing := [category for topic in topics for category in topic.categories if category not in made]:
        focus = f" of {judgement.checks.focus} alone" if judgement.checks.focus else ""
        yield f"A {judgement.checks.level} audit{focus} does not assess {' or '.join(missing)}."


def _claims(judgement: Judgement, *verdicts: Verdict) -> Iterator[str]:
    for verdict in verdicts:
        if named := [c.claim_id for c in judgement.claims if (c.claim_type, c.verdict) == ("metrics", verdict)]:
            yield f"Claimed results that are {parts.VERDICT_WORDS[verdict]}: {', '.join(named)}."
