"""Whether the licences that an SBOM declares are allowed."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

_CLASSIFIER = "License ::"
# Classifiers that name no version. Each is allowed when all that it usually stands for is.
_FAMILIES = {
    "bsd license": {"bsd-2-clause", "bsd-3-clause"},
    "apache software license": {"apache-2.0"},
    "python software foundation license": {"psf-2.0"},
}


def refused_packages(sbom: Mapping[str, Any], allowed: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each Python package's name and licence, where that is not allowed or not declared."""
    lowered = {name.lower() for name in allowed}
    lowered |= {family for family, members in _FAMILIES.items() if members <= lowered}
    for component in sbom.get("components", []):
        if not component.get("purl", "").startswith("pkg:pypi/"):
            continue
        entries = component.get("licenses", [])
        declared = [entry.get("license", {}) for entry in entries]
        exact = [e["expression"] for e in entries if "expression" in e] or [e["id"] for e in declared if "id" in e]
        names = [entry["name"] for entry in declared if "name" in entry]
        vague = [name.rpartition(":: ")[2] for name in names if name.startswith(_CLASSIFIER)] or names
        if exact and not all(satisfies(expression, lowered) for expression in exact):
            yield component["name"], ", ".join(exact)
        elif not exact and not (vague and all(name.lower() in lowered for name in vague)):
            yield component["name"], ", ".join(vague) or "none declared"


def satisfies(expression: str, allowed: Collection[str]) -> bool:
    """Of an SPDX expression, and names in lower case. An exception only grants more, so it is passed over."""
    text = re.sub(r"\s+with\s+[\w.+-]+", "", expression.lower())

    def holds(flat: str) -> bool:
        options = (re.split(r"\sand\s", option) for option in re.split(r"\sor\s", flat))
        return any(all(name.strip() in (*allowed, "<yes>") for name in option) for option in options)

    while innermost := re.search(r"\(([^()]*)\)", text):
        text = f"{text[: innermost.start()]} {'<yes>' if holds(innermost[1]) else '<no>'} {text[innermost.end() :]}"
    return holds(text)
