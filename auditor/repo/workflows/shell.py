"""Parses shell text into commands and words. Words keep their quotes, so a command reruns as written."""

import functools
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_CONTINUED = re.compile(r"(?:\s[`^]|\\)\s*$")  # PowerShell, cmd and sh.
_WINDOWS_SEPARATOR = re.compile(r"(?<=[\w.])\\{1,2}(?=[\w.])")
# The grammar sees these as plain letters. A placeholder then stays a word, and offsets count characters.
_MASKED = re.compile(r"(?<!<)<[\w][\w ./|,-]*(?<! )>|\[[^\s\[\]\"'][^\[\]\n\"']*\]|[^\t\n -~]")
_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments")
_LITERAL = re.compile(r"[\w./=:,+-]+")
_REDIRECT = re.compile(r"([\d&]?(?:>[>|]?|<))(.*)", re.S)
_MOST_COMMANDS = 5000
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)


@dataclass(frozen=True)
class SimpleCommand:
    """With its redirections. A pipeline is one command."""

    words: list[str]
    written: str
    line: int  # From 0.

    @property
    def outputs(self) -> list[str]:
        """The files that its redirections and `tee` write. Variables stay as they are written."""
        found, program, operator = list[str](), None, ""
        for word in self.words:
            redirect = _REDIRECT.fullmatch(word)
            if redirect and not redirect[2]:
                operator = redirect[1]
            elif redirect or operator:
                if ">" in (redirect[1] if redirect else operator):
                    found.append(redirect[2] if redirect else word)
                operator = ""
            elif word in ("|", "|&") or program is None:
                program = None if word.startswith("|") else word
            elif program == "tee" and not word.startswith("-"):
                found.append(word)
        return [unquoted(word) for word in found if not word.startswith("&")]


@dataclass
class Script:
    """What follows `||` is a fallback, and no command of it. A loop over plain words is written out."""

    commands: list[SimpleCommand] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)
    is_valid: bool = True
    is_plain: bool = True  # Whether it does no more than run `commands` in turn.


@functools.cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())


def parse(text: str) -> Script:
    masked = _MASKED.sub(lambda found: "x" * len(found[0]), text)
    root = Parser(_bash()).parse(masked.encode()).root_node
    script = Script(is_valid=not root.has_error, is_plain=not root.has_error)
    # Each statement with the redirections that follow it, and the values of the loops around it.
    pending: list[tuple[Node, list[Node], dict[str, str]]] = [(root, [], {})]
    for _ in range(10 * _MOST_COMMANDS):
        if not pending:
            return script
        node, redirects, values = pending.pop()
        parts = [child for child in node.named_children if child.type != "comment"]
        if pieces := _pieces(node):
            script.is_valid &= all(piece.type != "subshell" for piece in pieces)
            script.commands.append(_command([*pieces, *redirects], text, values))
        elif node.type == "redirected_statement" and parts:
            script.is_plain &= all(part.type != "heredoc_redirect" for part in parts)
            pending.append(
                (parts[0], [*(part for part in parts[1:] if part.type == "file_redirect"), *redirects], values)
            )
        elif node.type == "list" and parts:
            if all(child.type != "||" for child in node.children):
                pending.append((parts[-1], redirects, values))
            pending.append((parts[0], [], values))
        elif node.type == "for_statement" and (body := node.child_by_field_name("body")):
            script.is_plain = False
            pending += [(body, [], values | turn) for turn in reversed(_turns(node, text))]
        else:
            script.is_plain &= node.type == "program"
            if node.type == "function_definition" and parts:
                script.functions.add(_text_of(parts[0], text))
            pending += [(part, [], values) for part in reversed(parts)]
    script.is_plain = False
    return script


def _pieces(node: Node) -> list[Node]:
    """Of a simple command, or of a pipeline of them; none for any other statement."""
    if node.type in _SIMPLE:
        return [node] if node.type == "variable_assignment" else node.children
    if node.type != "pipeline":
        return []
    pieces, pending = [], node.children[::-1]
    while pending:
        part = pending.pop()
        if part.type in ("pipeline", "redirected_statement"):
            pending += part.children[::-1]
        elif part.type in ("|", "|&", "file_redirect"):
            pieces.append(part)
        elif part.type in _SIMPLE:
            pieces += _pieces(part)
        elif part.type != "comment":
            return []
    return pieces


def _command(pieces: Sequence[Node], text: str, values: Mapping[str, str]) -> SimpleCommand:
    words: list[str] = []
    end = None
    for atom in (atom for piece in pieces for atom in (piece.children if piece.type == "file_redirect" else [piece])):
        # `2>&1` and `>out` are several nodes with no space between them.
        if atom.start_byte == end and "|" not in (atom.type, words[-1]):
            words[-1] += _text_of(atom, text)
        else:
            words.append(_text_of(atom, text))
        end = atom.end_byte
    written = re.sub(r"\s*\\\n\s*", " ", text[pieces[0].start_byte : end])
    for name, value in values.items():
        use = re.compile(rf"\$(?:{re.escape(name)}\b|\{{{re.escape(name)}\}})")
        words, written = [use.sub(value, word) for word in words], use.sub(value, written)
    return SimpleCommand([word for word in words if word], written, text.count("\n", 0, pieces[0].start_byte))


def _turns(loop: Node, text: str) -> list[dict[str, str]]:
    """Where only the shell can tell the values, one turn that leaves the variable unset."""
    variable = loop.child_by_field_name("variable")
    values = [unquoted(_text_of(value, text)) for value in loop.children_by_field_name("value")]
    if variable is None or not values or not all(map(_LITERAL.fullmatch, values)):
        return [{}]
    return [{_text_of(variable, text): value} for value in values]


def _text_of(node: Node, text: str) -> str:
    return text[node.start_byte : node.end_byte]


def join_continued(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Numbered lines of a document or a Makefile, with each continued one joined to the next under its first number."""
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
