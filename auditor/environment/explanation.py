"""Reads uv's account of why requirements cannot be met. It only says where to look."""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet

_NAME = r"[a-z0-9][a-z0-9-]*"
_DECORATION = r"(?:\[[^\]]*\])?(?:\{[^}]*\})?"  # Extras and markers.
_RANGE = r"(?:[<>=!~]=?[\w.*+!]*[\w*],?)*"
_LONGEST = 300


class Explanation:
    def __init__(self, text: str) -> None:
        self.text = text

    @property
    def not_found(self) -> list[str]:
        return self._names(rf"({_NAME}){_DECORATION} was not found in the", rf"there are no versions of ({_NAME})")

    @property
    def too_new(self) -> list[str]:
        return self._names(rf"`({_NAME})` was filtered by `exclude-newer")

    @property
    def without_wheels(self) -> list[str]:
        return self._names(
            rf"Wheels are required for `({_NAME})`",
            rf"({_NAME}){_DECORATION}{_RANGE} (?:has|have) no (?:usable )?wheels",
            rf"Wheels are available for `({_NAME})`",
        )

    def mentioned(self, names: set[str]) -> list[str]:
        """Those of `names` that the reasoning touches: what "you require" first, in order."""
        reasoning = self.text.partition(" hint: ")[0]
        required = re.findall(rf"you require ({_NAME})", reasoning)
        return [name for name in dict.fromkeys([*required, *re.findall(_NAME, reasoning)]) if name in names]

    def range_of(self, name: str) -> SpecifierSet:
        """The versions of `name` that another package asks for."""
        asked = re.findall(rf"depends? on {re.escape(name)}{_DECORATION}({_RANGE})(?![\w-])", self.text)
        try:
            return SpecifierSet(asked[0].rstrip(",") if asked else "")
        except InvalidSpecifier:
            return SpecifierSet()

    def summary(self) -> str:
        first = re.split(r",? we can conclude| hint: ", self.text)[0].removeprefix("Because ")
        first = first.replace("you require", "the repository requires").rstrip(". ")
        return first if len(first) <= _LONGEST else f"{first[:_LONGEST]}…"

    def _names(self, *patterns: str) -> list[str]:
        return list(dict.fromkeys(name for pattern in patterns for name in re.findall(pattern, self.text)))
