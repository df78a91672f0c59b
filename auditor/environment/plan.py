"""Settles on a Python and one archive for each package: as declared if that works, or else the nearest."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import product

from auditor.environment.builder import Builder, BuildFailed
from auditor.environment.cache import DAY
from auditor.environment.explanation import Explanation
from auditor.environment.index import Index, IndexFile
from auditor.environment.lock import Pin
from auditor.environment.pythons import PythonChoice
from auditor.environment.repair import Repairer, without_retired_names
from auditor.environment.resolver import Query, Unsolvable
from auditor.environment.target import applies, minor_of, wheel_rank
from auditor.environment.wanted import Wanted, lines
from auditor.environment.workshop import Workshop
from auditor.errors import AuditError
from auditor.records.base import Record, Site
from auditor.records.environment import InstallProblem
from auditor.repo.requirements.interface import Need
from auditor.sandbox.interface import Interpreter

# Until Python 3.12 every environment came with setuptools, and packages of those years import
# pkg_resources without requiring it.
_LAST_MINOR_WITH_SETUPTOOLS = 11
_SETUPTOOLS_TAKEN_FOR_GRANTED_UNTIL = date(2025, 1, 1)


class Plan(Record):
    python: str  # The interpreter's identity.
    pins: list[Pin] | None  # None when no repair was enough.
    as_of: date | None = None
    problems: list[InstallProblem] = []
    repairs: list[str] = []


@dataclass(frozen=True)
class Planner:
    shop: Workshop
    choice: PythonChoice
    as_of: date | None
    unserved_source: Site | None = None

    def plan(self, wanted: Wanted) -> Plan:
        """Cached for a day. A plan without departures holds nothing of the repository, so many share it."""
        cache, pythons = self.shop.cache, [candidate.identity for candidate in self.choice.candidates]
        wanted = without_retired_names(wanted)
        hashes = sorted((entry.name, entry.hashes) for entry in wanted.entries if entry.hashes)
        archives = [pin.sha256 for pin in wanted.archives]
        shared = self.shop.key(pythons, self.as_of, lines(wanted.entries), lines(wanted.constraints), archives, hashes)
        own = self.shop.key(
            shared, wanted.entries, wanted.constraints, sorted(self.choice.allowed), self.unserved_source
        )
        if known := cache.recall("plans", shared, DAY) or cache.recall("plans", own, DAY):
            plan = Plan.model_validate_json(known)
        else:
            self.shop.progress("resolving the requirements")
            fresh = replace(wanted, problems=(), repairs=())
            plan, final = self._search(fresh)
            # A build may have failed for want of a compiler, which the operator may install next.
            if plan.pins is not None and not any("build" in repair for repair in plan.repairs):
                cache.remember("plans", shared if final == fresh else own, plan.model_dump_json().encode())
        notes = {"problems": [*wanted.problems, *plan.problems], "repairs": [*wanted.repairs, *plan.repairs]}
        return plan.model_copy(update=notes)

    def _search(self, wanted: Wanted) -> tuple[Plan, Wanted]:
        interpreter, pins = self.choice.candidates[0], None
        found = self._with_wheels(wanted, self.choice.candidates)
        if not found:
            interpreter, python_missing = self._best_fit(wanted)
            wanted, pins = self._repair(wanted, interpreter, python_missing)
            if pins is not None:
                found = self._with_sources(wanted, interpreter, pins)
        as_of = None
        if found:
            interpreter, as_of, pins = found
            wanted = self._check_hashes(wanted, pins)
        problems, repairs = list(wanted.problems), list(wanted.repairs)
        return Plan(python=interpreter.identity, pins=pins, as_of=as_of, problems=problems, repairs=repairs), wanted

    def _with_wheels(
        self, wanted: Wanted, interpreters: Sequence[Interpreter]
    ) -> tuple[Interpreter, date | None, list[Pin]] | None:
        """The first way that needs no build and no repair."""
        hopeless: set[date | None] = set()
        for query in self._queries(wanted, interpreters):
            if query.as_of in hopeless:
                continue
            try:
                query = self._offering(query, wanted)
                pins = self.shop.resolver.resolve(query)
            except BuildFailed:
                return None
            except Unsolvable as failure:
                explanation = Explanation(str(failure))
                if any(not e.requirement.marker for name in explanation.not_found for e in wanted.named(name)):
                    hopeless.add(query.as_of)
                continue
            return self._finished(query, pins, interpreters)
        return None

    def _with_sources(
        self, wanted: Wanted, interpreter: Interpreter, latest: list[Pin]
    ) -> tuple[Interpreter, date | None, list[Pin]]:
        """Once the latest releases install, the best way again: with builds, if that needed any."""
        if all(pin.is_wheel for pin in latest):
            others = [candidate for candidate in self.choice.candidates if candidate != interpreter]
            return self._with_wheels(wanted, [interpreter, *others]) or (interpreter, None, latest)
        for query in self._queries(wanted, [interpreter]):
            try:
                query = self._offering(query, wanted)
                pins = self._builder(interpreter).resolve(query)
            except (Unsolvable, BuildFailed):
                continue
            return self._finished(query, pins, [interpreter])
        return interpreter, None, latest

    def _queries(self, wanted: Wanted, interpreters: Sequence[Interpreter]) -> Iterator[Query]:
        """From the most faithful to the least."""
        requirements, constraints = lines(wanted.entries), lines(wanted.constraints)
        for as_of in dict.fromkeys([self.as_of, None]):
            for interpreter in interpreters:
                yield Query(interpreter, requirements, constraints, as_of)

    def _offering(self, query: Query, wanted: Wanted) -> Query:
        builder = self._builder(query.interpreter)
        return replace(query, offers=[builder.offer(pin, exclusive=True) for pin in wanted.archives])

    def _builder(self, interpreter: Interpreter) -> Builder:
        return Builder(self.shop, interpreter, self.as_of)

    def _finished(
        self, query: Query, pins: list[Pin], interpreters: Sequence[Interpreter]
    ) -> tuple[Interpreter, date | None, list[Pin]]:
        query, pins = self._with_cpu_torch(query, pins, interpreters)
        return query.interpreter, query.as_of, self._with_setuptools(query, pins)

    def _with_cpu_torch(
        self, query: Query, pins: list[Pin], interpreters: Sequence[Interpreter]
    ) -> tuple[Query, list[Pin]]:
        """The operator's own CPU build, where it satisfies, saves gigabytes. That outranks the date."""
        if not any(pin.name == "torch" and not pin.version.endswith("+cpu") for pin in pins):
            return query, pins
        own = Index(replace(self.shop.settings, indexes=())).files("torch")
        builds = sorted((file for file in own if file.version.local == "cpu"), key=lambda file: file.version)
        for as_of, interpreter in product(dict.fromkeys([query.as_of, None]), [query.interpreter, *interpreters]):
            for build in reversed(builds):
                if _fits([build], minor_of(interpreter), interpreter.platform):
                    constraints = [*query.constraints, f"torch=={build.version}"]
                    attempt = replace(query, interpreter=interpreter, as_of=as_of, constraints=constraints)
                    with suppress(Unsolvable, BuildFailed):
                        return attempt, self._builder(interpreter).resolve(attempt)
        return query, pins

    def _with_setuptools(self, query: Query, pins: list[Pin]) -> list[Pin]:
        old = self.as_of is not None and self.as_of < _SETUPTOOLS_TAKEN_FOR_GRANTED_UNTIL
        had_it = minor_of(query.interpreter) <= _LAST_MINOR_WITH_SETUPTOOLS
        if not (old and had_it and pins) or any(pin.name == "setuptools" for pin in pins):
            return pins
        try:
            return [
                *pins,
                *self.shop.resolver.resolve(Query(query.interpreter, ["setuptools"], as_of=self.as_of)),
            ]
        except Unsolvable:
            return pins

    def _best_fit(self, wanted: Wanted) -> tuple[Interpreter, bool]:
        """The Python that most pins have wheels for, and whether one that is not on offer would do better."""
        first = self.choice.candidates[0]
        bound = [e for e in wanted.entries if e.requirement.specifier and applies(e.requirement.marker, first)]
        bound += [entry for entry in wanted.constraints if entry.pinned and not entry.requirement.marker]
        with ThreadPoolExecutor(8) as pool:
            listings = list(pool.map(self.shop.index.files, [entry.name for entry in bound]))
        admitted = [
            [file for file in files if file.admitted(entry.requirement.specifier)]
            for entry, files in zip(bound, listings, strict=True)
        ]
        minors = {*self.choice.allowed, *map(minor_of, self.choice.candidates)}
        fits = [{minor for minor in minors if _fits(files, minor, first.platform)} for files in admitted]
        misses = {minor: sum(minor not in fit for fit in fits if fit) for minor in minors}
        best = min(self.choice.candidates, key=lambda candidate: misses[minor_of(candidate)])
        return best, misses[minor_of(best)] > 0 and any(misses[minor] == 0 for minor in self.choice.allowed)

    def _repair(
        self, wanted: Wanted, interpreter: Interpreter, python_missing: bool
    ) -> tuple[Wanted, list[Pin] | None]:
        def query_of(state: Wanted) -> Query:
            return self._offering(Query(interpreter, lines(state.entries), lines(state.constraints)), state)

        def explain(state: Wanted) -> Explanation | None:
            try:
                self.shop.resolver.resolve(query_of(state))
            except Unsolvable as failure:
                return Explanation(str(failure))
            return None

        shop = self.shop
        repairer = Repairer(shop.index, interpreter, explain, python_missing, shop.build_network, self.unserved_source)
        for _ in range(3 * len(wanted.entries) + 2 * len(wanted.constraints) + 1):
            try:
                return wanted, self._builder(interpreter).resolve(query_of(wanted))
            except BuildFailed as failure:
                repaired, summary = repairer.after_build(wanted, failure), str(failure)
            except Unsolvable as failure:
                explanation = Explanation(str(failure))
                self._rule_out_own_constraints(query_of(wanted), explanation)
                repaired, summary = repairer.after_resolving(wanted, explanation), explanation.summary()
            if repaired is None:
                break
            wanted = repaired
        site = next((entry.site for entry in wanted.entries if entry.need is Need.DECLARED), None)
        problem = InstallProblem(kind="conflict", message=summary, site=site)
        return replace(wanted, problems=(*wanted.problems, problem)), None

    def _rule_out_own_constraints(self, query: Query, explanation: Explanation) -> None:
        if not self.shop.settings.constraints:
            return
        try:
            self.shop.resolver.resolve(replace(query, operator_constraints=False))
        except Unsolvable:
            return
        raise AuditError(f"your pip or uv constraints rule out the repository's requirements: {explanation.summary()}")

    def _check_hashes(self, wanted: Wanted, pins: list[Pin]) -> Wanted:
        chosen = {pin.name: pin for pin in pins}
        for entry in wanted.entries:
            pin = chosen.get(entry.name)
            if (
                pin
                and entry.hashes
                and pin.sha256 not in entry.hashes
                and entry.requirement.specifier.contains(pin.version)
            ):
                release = [f for f in self.shop.index.files(pin.name) if str(f.version) == pin.version]
                # The list may name the same release's wheel for another platform.
                if not any(file.sha256 in entry.hashes for file in release):
                    message = f"no archive of {pin.name} {pin.version} has one of the listed hashes"
                    wanted = wanted.noting(entry, "conflict", message, f"installed {pin.filename} unlisted")
        return wanted


def _fits(files: Sequence[IndexFile], minor: int, platform: str) -> bool:
    """Whether one of the files installs on that Python without a compiler."""
    usable = [file for file in files if file.supports(f"3.{minor}.99")]
    if not any(file.is_wheel for file in files):
        return bool(usable)
    return any(wheel_rank(file.filename, minor, platform) is not None for file in usable)
