"""docs/audit_report.md."""

import re
from functools import cache
from importlib.resources import files

from jinja2 import Environment, Template

from auditor.bundle.reader import printable
from auditor.claims.agreement import metric_title
from auditor.records.attestation import Chain
from auditor.records.claims import Verdict
from auditor.records.evidence import Evidence
from auditor.records.judgement import Judgement
from auditor.records.metrics import Evaluation
from auditor.report import parts
from auditor.report.checklist import checklist
from auditor.rules.engine import all_rules
from auditor.wording import count, listing, shorten

_HEADLINE_METRICS = ("accuracy", "f1", "roc_auc", "r2", "rmse", "mae")


class _Markdown(str):
    """Already safe to put in the report."""


def escape(value: object) -> str:
    if isinstance(value, _Markdown):
        return value
    text = printable(re.sub(r"\s+", " ", str("" if value is None else value)))
    # An underscore inside a word is no emphasis, and escaping it would make file names hard to read.
    return re.sub(r"([\\`*<>\[\]|&~$]|(?<!\w)_|_(?!\w)|^[#+-]|(?<=:)/(?=/))", r"\\\1", text)


def _code(value: object) -> _Markdown:
    text = printable(" ".join(str(value).split())).replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return _Markdown(f"{fence} {text} {fence}" if "`" in text else f"`{text}`" if text else "")


def _prose(value: object) -> _Markdown:
    """Our own sentences, whose `commands` stay code."""
    pieces = re.split(r"`([^`]+)`", str(value))
    return _Markdown("".join(_code(piece) if odd % 2 else escape(piece) for odd, piece in enumerate(pieces)))


def _headline_values(evaluation: Evaluation) -> str:
    shown = [
        f"{'macro ' * (value.average == 'macro')}{metric_title(value.metric)} {value.value:.4g}"
        for value in evaluation.values
        if value.metric in _HEADLINE_METRICS
        and not value.class_label
        and value.average in (None, "binary" if any(v.average == "binary" for v in evaluation.values) else "macro")
    ]
    return ", ".join(shown) or "no labels"


@cache
def template() -> Template:
    environment = Environment(finalize=escape, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        markdown=_Markdown, code=_code, prose=_prose, count=count, listing=listing, shorten=shorten
    )
    return environment.from_string(files(__package__).joinpath("audit_report.md.j2").read_text("utf-8"))


def render_report(evidence: Evidence, judgement: Judgement, chain: Chain) -> str:
    text = template().render(
        evidence=evidence,
        chain=chain,
        parts=parts,
        checklist=checklist(judgement.checks.checks, judgement.findings),
        rules=all_rules(),
        Verdict=Verdict,
        headline_values=_headline_values,
        judgement=judgement,
        **dict(judgement),
    )
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
