"""Adds the well-known packages that the workflows import and the requirements forgot, so that they can still run."""

from collections.abc import Sequence
from dataclasses import replace

from packaging.requirements import Requirement

from auditor.environment.plan import Plan, Planner
from auditor.environment.wanted import Wanted
from auditor.records.source import ImportedPackage
from auditor.repo.known_packages import may_provide
from auditor.repo.requirements.interface import Entry, Need


def with_forgotten(
    plan: Plan, wanted: Wanted, planner: Planner, imported: Sequence[ImportedPackage]
) -> tuple[Plan, list[str]]:
    """The plan, and what was added to it. Nothing is, where that would change what is already planned."""
    if not (pins := plan.pins):
        return plan, []
    known = [*(pin.name for pin in pins), *(entry.name for entry in wanted.entries)]
    forgotten = {
        found.distribution: Entry(Requirement(found.distribution), found.sites[0], Need.INFERRED)
        for found in imported
        if found.distribution and not found.listed and not any(may_provide(name, found.module) for name in known)
    }
    if not forgotten:
        return plan, []
    wider = planner.plan(replace(wanted, entries=(*wanted.entries, *forgotten.values())))
    chosen = {pin.name: pin.version for pin in wider.pins or ()}
    is_harmless = (wider.python, wider.problems, wider.repairs) == (plan.python, plan.problems, plan.repairs)
    if is_harmless and all(chosen.get(pin.name) == pin.version for pin in pins):
        return wider, sorted(forgotten)
    return plan, []
