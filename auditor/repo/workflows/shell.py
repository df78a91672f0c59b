"""Splits shell text into commands and words. Words keep their quotes, so a command reruns as written."""

import re
import shlex
from collections.abc import Iterable, Iterator

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)|(?P<separator>&&|\|\||;|&(?!>))|(?P<pipe>\|)"""
    r"""|(?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^)]*\)|`[^`]*`|\\.|>&|&>|[^\s;&|])+)""",
    re.S,
)
_CONTINUED = re.compile(r"(?:\s[`^]|\\)\s*$")  # PowerShell, cmd and sh.
_WINDOWS_SEPARATOR = re.compile(r"(?<=[\w.])\\{1,2}(?=[\w.])")
_CONTROL_FLOW = re.compile(r"\s*(?:(?:if|for|while|until|case|function)\s|\w+\s*\(\)|.*<<)")
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)


def split_commands(line: str) -> list[list[str]]:
    """The words of each command on a line. A pipeline is one command; what follows `||` is a fallback."""
    commands: list[list[str]] = [[]]
    is_fallback = False
    for token in _TOKEN.finditer(line):
        if token["comment"]:
            break
        if token["separator"]:
            is_fallback = token[0] == "||"
            commands.append([])
        elif not is_fallback:
            commands[-1].append(token[0])
    return [words for words in commands if words]


def join_continued(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Numbered lines, with each continued one joined to the next under its first number."""
    start, parts = 0, list[str]()
    for number, line in lines:
        start = start if parts else number
        parts.append(_CONTINUED.sub("", line).strip() if parts else _CONTINUED.sub("", line).rstrip())
        if not _CONTINUED.search(line) or line.lstrip().startswith("#"):
            yield start, " ".join(parts)
            parts = []
    if parts:
        yield start, " ".join(parts)


def unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def with_forward_slashes(word: str) -> str:
    """A Windows path as Linux spells it. Quoted text that is no file's path keeps its escapes."""
    is_text = re.search("[\"']", word) and not re.fullmatch(r"""["']?[\w .\\/-]+\.\w+["']?""", word)
    return word if is_text else _WINDOWS_SEPARATOR.sub("/", word)


def has_control_flow(line: str) -> bool:
    return bool(_CONTROL_FLOW.match(line))
