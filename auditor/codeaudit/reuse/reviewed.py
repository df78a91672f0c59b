"""Where a review has decided to keep two pieces of code apart, its word stands above their likeness."""

from auditor.codeaudit.project import Project
from auditor.codeaudit.reuse.records import Answer, Match
from auditor.codeaudit.review.ledger import Ledger
from auditor.codeaudit.review.verdicts import COMPARING, Verdict, place_of
from auditor.codeaudit.scan import scan_project


def respecting_verdicts(answers: list[Answer], project: Project, ledger: Ledger) -> list[Answer]:
    asked = {place_of(answer.location) for answer in answers if answer.location}
    if not any(asked.intersection(verdict.places) for verdict in ledger.verdicts):
        return answers  # This spares the scan, which alone can tell whether a verdict still stands.
    standing = (ledger.standing(each) for each in scan_project(project).candidates if each.scanner in COMPARING)
    kept = [verdict for verdict in standing if verdict and not verdict.disposition.demands_change]
    return [_overruled(answer, kept) for answer in answers]


def _overruled(answer: Answer, kept: list[Verdict]) -> Answer:
    own = [verdict for verdict in kept if answer.location and place_of(answer.location) in verdict.places]
    return answer.model_copy(update={"matches": [_kept_apart(match, own) for match in answer.matches]})


def _kept_apart(match: Match, verdicts: list[Verdict]) -> Match:
    for verdict in verdicts:
        if place_of(match.location) in verdict.places:
            reason = f"reviewed as {verdict.disposition.label} ({verdict.owner}, {verdict.date}): {verdict.reason}"
            return match.model_copy(update={"advice": "keep-separate", "reason": reason})
    return match
