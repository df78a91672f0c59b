"""Asks the operator's indexes about imported names, and finds the advisories for what was installed."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import quote

from auditor.bundle import paths
from auditor.environment.cache import DAY, Cache, key_of
from auditor.environment.index import Index, IndexRefusalError
from auditor.environment.settings import IndexSettings, read_settings
from auditor.errors import AuditError
from auditor.locations import cache_dir
from auditor.records.source import Advisories, Lookups, SourceFacts
from auditor.repo.known_packages import may_provide
from auditor.stages.context import Audit

_MOST_NAMES = 60
_PARALLEL = 8
# A mirror may serve the JSON API without its advisories. One that has them knows that this release has several.
_KNOWN_TO_BE_VULNERABLE = ("jinja2", "2.10")
_KEPT_OF_AN_ADVISORY = ("id", "aliases", "summary", "details", "fixed_in", "withdrawn")
_OUTAGE_SECONDS = 600  # So that audits without a network do not each wait for it.
_NO_ANSWER = "the package index did not answer for advisories"
_NO_SOURCE = "the package index has no advisory data; give an offline OSV file with --advisories"


def record_lookups(audit: Audit) -> None:
    locked, report = audit.subject.locked, audit.environment.report
    settings = IndexSettings() if locked and locked.vendored else read_settings()
    asker = Asker(settings, Cache(audit.scratch / "lookups" if locked else cache_dir() / "lookups"))
    installed = {package.name: package.version for package in report.packages}
    names = [
        found.top
        for found in audit.writer.bundle.record(paths.SOURCE_FACTS, SourceFacts).imports
        if found.origin == "package"
        and not (found.distribution or found.listed or any(may_provide(name, found.module) for name in installed))
    ]
    on_index, problem = asker.on_index(names)
    if source := audit.request.advisories:
        from auditor.source.osv import advisories_in

        advisories = Advisories(source="file", found=advisories_in(source, installed))
    else:
        advisories = asker.advisories(installed)
    audit.write_redacted(paths.LOOKUPS, Lookups(on_index=on_index, index_problem=problem, advisories=advisories))


class Asker:
    """Asks no server but the configured indexes, and keeps their answers for a day."""

    def __init__(self, settings: IndexSettings, cache: Cache) -> None:
        self._settings, self._cache, self._index = settings, cache, Index(settings)

    def on_index(self, names: Sequence[str]) -> tuple[dict[str, bool], str | None]:
        """Also why there is no answer."""
        names = [name for name in dict.fromkeys(names) if name.isascii()][:_MOST_NAMES]
        if not names:
            return {}, None
        if not self._settings.indexes:
            return {}, "no package index is configured"
        places = self._settings.fingerprint()

        def exists(name: str) -> bool:
            return bool(self._remembered(key_of(places, name), lambda: bool(self._index.files(name))))

        try:
            with ThreadPoolExecutor(_PARALLEL) as pool:
                return dict(zip(names, pool.map(exists, names), strict=True)), None
        except AuditError as error:
            return {}, str(error)

    def advisories(self, installed: Mapping[str, str]) -> Advisories:
        if not installed:
            return Advisories()
        roots = (re.fullmatch(r"(https?://.+)/simple/?", url) for url in reversed(self._settings.indexes))
        outage = key_of(self._settings.indexes)
        if self._cache.recall("outages", outage, _OUTAGE_SECONDS):
            return Advisories(problem=_NO_ANSWER)
        try:
            api = next((root[1] for root in roots if root and self._listed(root[1], *_KNOWN_TO_BE_VULNERABLE)), None)
            if api is None:
                return Advisories(problem=_NO_SOURCE)
            with ThreadPoolExecutor(_PARALLEL) as pool:
                answers = dict(
                    zip(installed, pool.map(lambda each: self._listed(api, *each), installed.items()), strict=True)
                )
        except AuditError:
            self._cache.remember("outages", outage, b"down")
            return Advisories(problem=_NO_ANSWER)
        from auditor.source.osv import advisory

        found = [
            advisory(entry, name, installed[name], [str(version) for version in entry["fixed_in"] or []])
            for name, entries in answers.items()
            for entry in entries or []
            if not entry["withdrawn"]
        ]
        return Advisories(source="index", found=found, not_covered=[name for name in answers if answers[name] is None])

    def _listed(self, api: str, name: str, version: str) -> list[dict[str, Any]] | None:
        """None when the index says nothing about the release's advisories, as against that it has none."""
        url = f"{api}/pypi/{quote(name)}/{quote(version.partition('+')[0])}/json"

        def ask() -> list[dict[str, Any]] | None:
            try:
                entries = json.loads(b"".join(self._index.download(url)))["vulnerabilities"]
                return [{key: entry.get(key) for key in _KEPT_OF_AN_ADVISORY} for entry in entries]
            except IndexRefusalError as error:
                if error.is_final:
                    return None
                raise
            except (ValueError, KeyError, TypeError, AttributeError):
                return None

        listed: list[dict[str, Any]] | None = self._remembered(key_of(url), ask)
        return listed

    def _remembered(self, key: str, ask: Callable[[], Any]) -> Any:
        if known := self._cache.recall("answers", key, DAY):
            return json.loads(known)
        answer = ask()
        self._cache.remember("answers", key, json.dumps(answer).encode())
        return answer
