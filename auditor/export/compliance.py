"""A zip for an outside auditor: the bundle, its report, the controls that it supports, and how to verify it."""

import shutil
import zipfile
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import groupby
from typing import BinaryIO

from auditor.attest.keys import public_pem
from auditor.attest.layout import key_of
from auditor.bundle import archive, paths
from auditor.bundle.reader import Bundle
from auditor.export import stock_tools
from auditor.export.controls import Assessment, Support, assess
from auditor.export.sheets import sheet
from auditor.report import parts
from auditor.report.blocks import (
    Aside,
    Badge,
    Bullets,
    Code,
    Inline,
    Lines,
    Listing,
    Paragraph,
    Section,
    Strong,
    Table,
    Tone,
    joined,
    prose,
)
from auditor.report.dossier import Dossier
from auditor.report.html import render_html
from auditor.report.markdown import render_markdown
from auditor.report.page import Cover, Tile, render_page
from auditor.report.sections.common import gate_badge
from auditor.wording import count

_TONES: dict[Support, Tone] = {"supports": "good", "supports in part": "warn", "shows a defect": "bad", "gap": "review"}
_DISCLAIMER = (
    "Evidence can support a control. Whether the system and its provider meet it is for an assessor to decide, "
    "from the official text: the descriptions here are paraphrases."
)
_CONTENTS = [
    (f"{archive.BUNDLE_FOLDER}/", "The evidence, as it was signed"),
    (archive.REPORT, "The audit's report"),
    ("controls.html, controls.csv", "The evidence or the gap, control by control"),
    ("findings.csv, claims.csv", "Every finding and every claim"),
]
_LINK_KEY = (stock_tools.LINK_KEY, "The key that the layout names, for the stock tools. By itself it proves nothing")


def write_compliance_zip(bundle: Bundle, dossier: Dossier, file: BinaryIO) -> None:
    present = bundle.files()
    assessments = assess(dossier.judgement, present)
    has_report = paths.HTML_REPORT in present
    beside = {
        "README.md": _readme(dossier, present).encode(),
        archive.REPORT: bundle.read_bytes(paths.HTML_REPORT) if has_report else render_html(dossier).encode(),
        "controls.html": _controls_page(dossier, assessments).encode(),
        **{name: text.encode() for name, text in _sheets(dossier, assessments).items()},
    }
    if stock_tools.needs_link_key(dossier.chain):
        beside[stock_tools.LINK_KEY] = public_pem(key_of(bundle, dossier.chain))
    # A large bundle is stored as it is, so that however well it would compress, no limit on inflation refuses it.
    size = sum(map(bundle.size, present)) + sum(map(len, beside.values()))
    method = zipfile.ZIP_DEFLATED if size <= archive.ALWAYS_ALLOWED_BYTES else zipfile.ZIP_STORED
    created = max(datetime.fromisoformat(dossier.chain.created).timetuple()[:6], (1980, 1, 1, 0, 0, 0))

    def entry(name: str, size: int) -> zipfile.ZipInfo:
        info = zipfile.ZipInfo(name, created)
        info.compress_type, info.file_size, info.external_attr = method, size, 0o100644 << 16
        return info

    with zipfile.ZipFile(file, "w") as zipped:
        for name, content in beside.items():
            zipped.writestr(entry(name, len(content)), content)
        for path in present:
            target = entry(f"{archive.BUNDLE_FOLDER}/{path}", bundle.size(path))
            with bundle.open(path) as source, zipped.open(target, "w") as copy:
                shutil.copyfileobj(source, copy)


def _outcome(dossier: Dossier) -> list[Inline]:
    verdict = dossier.judgement.verdict
    stricter = f" Under the exporter's policy it is {dossier.gate}." if dossier.gate != verdict.gate else ""
    scope = f" at the {verdict.level} level, with a score of {verdict.score}/100 under policy {verdict.policy}."
    return joined(
        [["The signed gate is ", Strong(verdict.gate), scope + stricter], parts.focus_notice(dossier.judgement)], " "
    )


def _readme(dossier: Dossier, present: Collection[str]) -> str:
    chain = dossier.chain
    trust = (
        f"This zip says that it was signed by {parts.signer(chain)}. Learn who should have signed it from another "
        "source: nothing in the zip can vouch for itself."
    )
    if not chain.signer.identity:
        whose = "layout's owner" if chain.signer.owner_key_id else "signer"
        trust += f" Get the public key from the {whose}, and set `KEY` to its absolute path."
    unsigned = (
        "Only the bundle is signed. The other files are derived from it, and `mlaudit export --format compliance` "
        "makes them again from this zip."
    )
    limits = [
        "They notice neither a file that was added nor a link from another audit by the same signer.",
        "They do not recompute the metrics, the score or the gate. mlaudit does all of these.",
    ]
    stock = [
        block
        for step in stock_tools.steps(chain, present)
        for block in (Paragraph(prose(step.purpose)), Listing(step.commands))
    ]
    files = [*_CONTENTS, *([_LINK_KEY] if stock_tools.needs_link_key(chain) else [])]
    contents = Table(["File", "Holds"], [[Code(name), holds] for name, holds in files])
    verify = Listing([f"mlaudit attest verify THIS.zip {stock_tools.trust_options(chain)}"])
    sections = [
        Section("Contents", [contents, Paragraph(prose(unsigned)), Paragraph(_DISCLAIMER)]),
        Section("Verify it", [Paragraph(prose(trust)), verify]),
        Section(
            "Verify it with stock tools",
            [
                Paragraph("Unpack the zip. Each command must exit with status 0."),
                Listing([f"cd {archive.BUNDLE_FOLDER}"]),
                *stock,
                Paragraph("The stock tools have limits:"),
                Bullets(limits),
            ],
        ),
    ]
    title = f"Audit evidence for {parts.subject(dossier.evidence.repo.revision)}"
    return render_markdown(title, sections, [Paragraph(_outcome(dossier))])


def _controls_page(dossier: Dossier, assessments: Sequence[Assessment]) -> str:
    sections, tiles = [], []
    for framework, group in groupby(assessments, lambda assessment: assessment.framework):
        listed = list(group)
        table = Table(["Control", "This audit", "Evidence", "Gaps"], [_control_row(a) for a in listed], most=None)
        sections.append(Section(framework, [table]))
        tally = Counter(assessment.support for assessment in listed)
        supported = tally["supports"] + tally["supports in part"]
        detail = (
            f"supported in whole or part; {tally['shows a defect']} with a defect, {count(tally['gap'], 'gap')}, "
            "and the rest outside the audit"
        )
        tiles.append(Tile(framework, count(supported, "control"), detail, sections[-1].anchor))
    cover = Cover(
        kind="Evidence against controls",
        title=dossier.evidence.repo.revision.name,
        subtitle=f"{parts.subject(dossier.evidence.repo.revision)} · {dossier.chain.created[:10]}",
        outcome=gate_badge(dossier.gate),
        meaning=_outcome(dossier),
        tiles=tiles,
        notices=[_DISCLAIMER],
    )
    return render_page(cover, sections, ["Made by mlaudit from audit ", Code(dossier.chain.audit_id), "."])


def _beyond(assessment: Assessment) -> str:
    if assessment.support == "outside the audit":
        return "An audit of a repository has no evidence of this."
    return assessment.control.beyond and f"Beyond any audit: {assessment.control.beyond}"


def _control_row(assessment: Assessment) -> list[Inline]:
    passed = Aside(f"{count(len(assessment.passed), 'check')} passed") if assessment.passed else None
    return [
        [Strong(assessment.control.id), Aside(assessment.control.asks)],
        [Badge(assessment.support, _TONES.get(assessment.support, "muted")), passed],
        Lines([Code(path) for path in assessment.evidence]),
        [Lines([*map(prose, assessment.gaps)]), Aside(prose(beyond)) if (beyond := _beyond(assessment)) else None],
    ]


def _sheets(dossier: Dossier, assessments: Sequence[Assessment]) -> dict[str, str]:
    controls = (
        (
            a.framework,
            a.control.id,
            a.control.asks,
            a.support,
            " ".join(a.evidence),
            " ".join(a.passed),
            " ".join([*a.gaps, _beyond(a)]).strip(),
        )
        for a in assessments
    )
    findings = (
        (
            f.rule,
            f.severity,
            f.file,
            f.cell,
            f.line,
            f.message,
            f.source_line,
            f.fix,
            parts.waiver_terms(f.waiver) if f.waiver else None,
        )
        for f in dossier.judgement.findings
    )
    claims = (
        (c.claim_id, c.source, c.claim_text, c.verdict, c.claimed, c.observed, c.reason)
        for c in dossier.judgement.claims
    )
    return {
        "controls.csv": sheet(
            ["framework", "control", "asks", "status", "evidence", "checks_passed", "gaps"], controls
        ),
        "findings.csv": sheet(
            ["rule", "severity", "file", "cell", "line", "message", "source", "fix", "waived"], findings
        ),
        "claims.csv": sheet(["claim", "source", "text", "verdict", "claimed", "recomputed", "reason"], claims),
    }
