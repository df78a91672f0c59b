"""What the Markdown report, the page and the terminal say."""

import math
import re

import pytest
from lxml import html
from markdown_it import MarkdownIt

import auditor
from auditor.bundle.reader import Bundle
from auditor.report import terminal
from auditor.report.highlights import Highlights
from auditor.report.html import render_html
from auditor.report.markdown import render_report
from tests.lab import lab_audit, script
from tests.report.dossiers import full_dossier, spoilt


def markdown_as_html(dossier):
    return MarkdownIt().enable("table").render(render_report(dossier))


def words(page):
    return " ".join(" ".join(html.fromstring(page).xpath("//text()[not(ancestor::style)]")).split())


def summary(audited, **options):
    result = auditor.verify(audited.bundle, **options)
    return [line.plain for line in terminal.summary(result, Bundle(audited.bundle))]


@pytest.fixture(scope="module", params=[render_html, markdown_as_html])
def report(request):
    return words(request.param(full_dossier()))


@pytest.mark.parametrize(
    "said",
    [
        r"95% 84.0% \(?95% interval: 77.0% to 91.0%",
        r"train.py:7\W+(7 )?X = resample\(X\)",
        r"no-tests applied \(?1 finding\)? Platform team Tests follow 2999-01-01",
        r"1 new, 1 fixed, 1 standing since project at c{10}",
        r"Adam, lr 0.001 4 400 1.9 → 0.1296 changed \(?2 of 3 tensors",
        r"GridSearchCV \(?train\)? 5 6 0.8 depth=3",
        r"accuracy 0.84 \[0.77, 0.91\]",
        r"Single folds and epochs \(1\)",
        r"1 difference in 3 results. weights differ",
        r"Other seeds accuracy of E1 0.84 0.71 and 0.72 failed",
        r"challenge-seed cut-short 0 no time",
        r"The lineage has a gap: some rows are from no observed source",
        r"load is there twice .* high util.py:3",
        r"Skipped: vulnerable-dependency \. No data\. Not assessed at all: fairness",
    ],
)
def test_both_reports_tell_of_each_kind_of_evidence(report, said):
    assert re.search(said, report)


def test_the_page_draws_the_lineage_the_overlap_the_loss_the_weights_the_trials_and_the_challenges():
    page = html.fromstring(render_html(full_dossier()))

    assert page.xpath("//figure[.//svg]/figcaption/strong/text()") == [
        "From the commit to the claims",
        "Test rows beside the training rows",
        "Loss of Net (fit-1)",
        "Weight change of Net (fit-1)",
        "Trials of GridSearchCV (T1)",
        "Accuracy",
        "E1: accuracy under challenge",
    ]


def test_a_report_without_findings_says_that_not_everything_was_checked():
    assert "no finding. Not everything was checked" in render_report(full_dossier(findings=[]))


def test_a_waived_finding_is_shown_and_is_no_step_of_the_remediation_plan():
    before, plan = render_report(full_dossier()).split("## Remediation plan")

    assert "`no-tests` (waived)" in before and "leak-overlap" in plan and "no-tests" not in plan


@pytest.mark.parametrize("value", [math.nan, math.inf, -1e308, 5e-324, 0.0])
def test_a_diverged_run_still_gets_a_report_whose_drawings_are_valid(value):
    dossier = spoilt(full_dossier(), float, lambda _: value)
    geometry = html.fromstring(render_html(dossier)).xpath("//svg//@*[not(name() = 'aria-label' or name() = 'class')]")

    assert geometry and not re.search("nan|inf", " ".join(geometry))
    assert "## Evidence index" in render_report(dossier)


@pytest.mark.parametrize(
    ("focus", "part"), [("data", "Data"), ("training", "Training"), ("metrics", "Metrics and outputs")]
)
@pytest.mark.parametrize("render", [render_html, markdown_as_html])
def test_a_focused_report_covers_that_part_alone_and_says_so(render, focus, part):
    page = render(full_dossier(focus))
    headings = set(html.fromstring(page).xpath("//h2/text()"))

    assert headings & {"Data", "Training", "Metrics and outputs", "Code for review"} == {part}
    assert f"This audit covers {focus} alone" in page


def test_the_terminal_says_that_an_audit_was_focused(tmp_path):
    audited = lab_audit(tmp_path, {"run.py": script("datasets.load_iris()")}, focus="data")

    assert summary(audited)[1].startswith("  This audit covers data alone")


def test_the_terminal_gives_a_claim_its_interval_and_names_the_page(failing):
    lines = summary(failing)

    assert [line for line in lines if re.search(r"REFUTED .* \(95% interval 0\.\d+ to 0\.\d+\)$", line)]
    assert lines[-1] == f"Report: {failing.bundle}/docs/audit_report.html"


def test_the_terminal_shows_waivers_in_place_of_the_findings_that_they_cover(waived):
    shown = "\n".join(summary(waived, policy=str(waived.bundle.with_name("policy.yaml"))))

    assert "Waived: workflow-failed (1 finding), by Platform team until 2999-01-01: The script is" in shown
    assert "Waiver expired: no-tests" in shown
    assert "critical[" not in shown and "minor[no-tests]: " in shown


def test_the_terminal_has_a_line_for_training_lineage_challenges_and_code():
    evidence = full_dossier().evidence
    highlights = Highlights(evidence.training, evidence.metrics, evidence.lineage, evidence.challenges, evidence.code)

    assert dict(highlights.lines(with_code=True)) == {
        "Training": "Net, 400 steps, loss 1.9 to 0.1296",
        "Lineage": "1 gap: some rows are from no observed source",
        "Challenges": "1 failed, 1 held; 1 of 2 runs completed",
        "Code": "1 candidate for review, 1 of high priority; `mlaudit code scan` lists them",
    }
