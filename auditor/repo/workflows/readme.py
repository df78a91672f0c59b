"""Finds the commands in a README, however it is marked up, and the scripts that its prose names."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from markdown_it import MarkdownIt

from auditor.repo.workflows.durations import stated_seconds
from auditor.repo.workflows.shell import join_continued

_LONGEST_LINE = 4000
_MOST_CONTINUED = 100
_OTHER_LANGUAGES = {
    "json",
    "yaml",
    "yml",
    "toml",
    "ini",
    "dockerfile",
    "makefile",
    "make",
    "mermaid",
    "output",
}
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,}|'{3,}|\"{3}|´{3,}|[‘’]{3})\s*(?:(?:ba|z)?sh|shell|console|cmd)?\s*", re.I)
_PROMPT = re.compile(
    r"\s*(?:\([\w.-]+\)\s*)?(?:(?:[\w.-]+@\S*?)?[$%❯➜]\s+|\$(?=py)|PS[^>]{0,99}>\s*|[A-Z]:\\[^>]*>\s*)"
)
_SECOND_PROMPT = re.compile(r"\s*>+(?:\s|$)")
_LOOP = re.compile(r"for \w+ in [^:\n]*(?:\n|$|; *do\b)")
_RST_LINK = re.compile(r"`([^`<]*)<([^`<>]*)>`__?")  # Its backticks mark no code.
_CITATION = re.compile(r"[\s>]*@\w+\s*\{")
_UNDERLINE = re.compile(r"([=^~\"'`#*+-])\1{3,}\s*")
_DECORATION = re.compile(r"\s*(?:(?:[-*+•]|\d{1,2}[.)])\s+|>+\s*|[!%](?=[a-z]))*")
_INLINE_CODE = re.compile(r"(`+)(?!`)(.+?)\1|<(?:code|kbd|pre)>(.+?)</(?:code|kbd|pre)>")
_IN_PROSE = re.compile(r"""(?<![\w/-])(?:[Pp]ython[\d.]* +(?:-m +[\w.]+|\S+\.py)|jupyter \w+ +\S+\.ipynb)\b.*""")
_STARTS_AS_COMMAND = re.compile(r"\./\S+\.py$|\S*(?:python|jupyter)\S* |(?:py|pytest|cd|\w+=\S*|\w+ run) ")
_FILE_TREE = re.compile(r"[├└]|^[\s|]*[|+`]-- ")
_FILE = re.compile(r"(?<![\w%./\\-])[\w%./\\-]+\.(?:py|ipynb)\b")
_VALUE = re.compile(r"""-.*|[-\d.,e]+|\S*\w[/.=\\]\S+|["'<\[{].*|&&""")

_RUN = re.compile(
    r"\b(?:(?:re-?)?run(?:ning)?|execut\w+|exécut\w+|ejecut\w+|launch|lance\w*|kör|ausführen|führen?|esegui\w*"
    r"|jalankan|rode)\b",
    re.I,
)
_INSTEAD = re.compile(r"^\W*(?:or|ou|oder)\b|\b(?:alternative(?:ly)?|equivalent(?:ly)?|option (?:2|b))\b", re.I)
_EXAMPLE = re.compile(r"\b(?:custom\w*|optional\w*|overrid\w+|for example|e\.g|you can also|advanced)\b", re.I)
_FORBIDDEN = re.compile(r"\b(?:(?:do not|don['’]t|never|no need to) (?:run|use)|deprecated|no longer)\b", re.I)
_UNFINISHED = re.compile(r"\b(?:road ?map|future|to-?do|planned|coming soon|troubleshoot\w*|changelog)\b", re.I)


@dataclass(frozen=True)
class Snippet:
    """Text that may be a command."""

    line: int
    text: str
    context: str  # The prose that leads up to it.
    is_code: bool  # False where we had to tell it from the prose around it.
    is_discouraged: bool  # The README says not to run it, or not yet.

    @property
    def is_alternative(self) -> bool:
        return bool(_INSTEAD.search(self.context))

    @property
    def is_variation(self) -> bool:
        return bool(_EXAMPLE.search(self.context))


@dataclass(frozen=True)
class Mention:
    """A script or notebook that is named without a command."""

    line: int
    name: str
    says_to_run: bool


@dataclass(frozen=True)
class Heading:
    line: int


@dataclass(frozen=True)
class Duration:
    line: int
    seconds: float


def read_readme(text: str, is_markdown: bool) -> Iterator[Snippet | Mention | Heading | Duration]:
    """Prose is searched for commands too, since fences are so often missing or unclosed."""
    text = re.sub(r"<!--.*?(?:-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), text, flags=re.S)
    text = text.translate({0xA0: " ", 0x200B: None, 0xFEFF: None, 0: None, 0x201C: '"', 0x201D: '"'})
    lines = [_RST_LINK.sub(r"\1(\2)", line[:_LONGEST_LINE]) for line in text.split("\n")]
    code, skipped, headings = _blocks(lines, is_markdown)
    skipped |= _citations(lines)
    heading = context = ""
    for number, line in join_continued(_whole_commands(lines, code)):
        if number in headings:
            heading = context = line
            yield Heading(number)
        if number in skipped or _FILE_TREE.search(line) or not line.strip() or _FENCE.fullmatch(line):
            continue
        if seconds := stated_seconds(line):
            yield Duration(number, seconds)
        is_unfinished = bool(_UNFINISHED.search(heading)) and len(heading.split()) < 6
        bare = _bare(line)
        is_code = (number in code or bool(_PROMPT.match(line))) and not _INLINE_CODE.search(bare)
        if is_code and bare.startswith("#"):
            context = bare
        elif is_code:
            lead = f"{context} {bare.partition(' #')[2]}"
            yield Snippet(number, bare, lead, True, is_unfinished or _forbids(context))
            if name := _FILE.fullmatch(bare):
                yield Mention(number, name[0], _tells_to_run("", context))
        else:
            yield from _in_prose(number, bare, context, is_unfinished)
            # Each item of a list of commands or files is led up to by what stands before the list.
            item = bare.lstrip("`[*")
            context = context if _IN_PROSE.match(item) or _FILE.match(item) or item[:3] == "cd " else bare


def _blocks(lines: list[str], is_markdown: bool) -> tuple[set[int], set[int], set[int]]:
    """The numbers of the lines that are code, that are code but no command, and that are headings."""
    code: set[int] = set()
    skipped: set[int] = set()
    headings: set[int] = set()
    for token in MarkdownIt("commonmark").disable("inline").parse("\n".join(lines)):
        start, end = token.map or (0, 0)
        numbers = range(start + 1, end + 1)
        if token.type == "heading_open":
            headings.add(start + 1)
        elif token.type == "code_block" or (token.type == "html_block" and "<pre" in token.content):
            code.update(numbers)
        elif token.type == "fence" and is_markdown:
            is_closed = len(numbers) > 1 and _FENCE.fullmatch(lines[end - 1].lstrip("> "))
            # An unclosed fence ends, for its author, at the first empty line.
            end = end if is_closed else next((n for n in numbers if not lines[n - 1].strip()), end)
            code.update(range(start + 1, end + 1))
            if token.info.strip().lower() in _OTHER_LANGUAGES:
                skipped.update(range(start + 1, end + 1))
            elif any(_PROMPT.match(line) for line in lines[start:end]):
                skipped.update(n for n in range(start + 2, end + 1) if not _PROMPT.match(lines[n - 1]))
            if not re.search(r"[ .]", token.info.strip()) or token.info.strip().startswith("{"):
                skipped.add(start + 1)
    if not is_markdown:
        code.update(number for number, line in enumerate(lines, 1) if re.match(r"\s\s|\t", line))
        headings.update(number for number, line in enumerate(lines) if _UNDERLINE.fullmatch(line) and lines[number - 1])
    return code, skipped, headings


def _citations(lines: list[str]) -> set[int]:
    """The lines of BibTeX entries, whose fields look like assignments."""
    numbers, depth = set(), 0
    for number, line in enumerate(lines, 1):
        if (depth > 0 and line.strip() and not _FENCE.fullmatch(line)) or _CITATION.match(line):
            numbers.add(number)
            depth += line.count("{") - line.count("}")
        else:
            depth = 0
    return numbers


def _whole_commands(lines: list[str], code: set[int]) -> Iterator[tuple[int, str]]:
    """Numbered lines. A command that the shell would go on reading is one, under its first number."""
    number = 0
    while number < len(lines):
        first, text = number + 1, lines[number]
        is_prompted, number = bool(_PROMPT.match(text)), number + 1
        while number < min(len(lines), first + _MOST_CONTINUED) and (is_prompted or number + 1 in code):
            following = lines[number]
            second_prompt = _SECOND_PROMPT.match(following) if is_prompted or text.lstrip()[:1] == ">" else None
            is_loop = _LOOP.match(_bare(text)) and not re.search(r"\bdone\b", text)
            is_open = text.rstrip().endswith(("&&", "|")) and first in code and not text.lstrip().startswith(("|", "#"))
            if text.rstrip().endswith("\\") and second_prompt:
                text = f"{text.rstrip()[:-1].rstrip()} {following[second_prompt.end() :].strip()}"
            elif (is_loop or is_open) and not _FENCE.fullmatch(following):
                text += "\n" + following[second_prompt.end() if second_prompt else 0 :]
            else:
                break
            number += 1
        yield first, text


def _bare(line: str) -> str:
    """The line without its list marker, prompt, HTML wrapping or make-do fence."""
    line = re.sub(r"^\s*(?:<(?:pre|code|p|li)\b[^>]*>)+|(?:</(?:pre|code|p|li)>|<br ?/?>)+\s*$", "", line)
    line = re.sub(r"&(?:amp|lt|gt|quot|nbsp);", lambda entity: html.unescape(entity[0]), line)
    line = re.sub(r"^\s*(?:'{3}|`{3,}(?!.*`))(?:(?:ba)?sh\s+(?=python))?|'{3}\s*$", "", line)
    for prefix in (_DECORATION, _PROMPT):
        line = line[found.end() :] if (found := prefix.match(line)) else line
    return line.strip()


def _in_prose(number: int, line: str, context: str, is_unfinished: bool) -> Iterator[Snippet | Mention]:
    def snippet(text: str, start: int, is_code: bool) -> Snippet:
        before = line[:start]
        lead = re.split(r"[.;!] |`", before)[-1] if re.search(r"\w", before) else context
        return Snippet(number, text, lead, is_code, is_unfinished or _forbids(lead))

    says_to_run = not is_unfinished and not _FORBIDDEN.search(line)
    spans = list(_INLINE_CODE.finditer(line))
    for span in spans:
        text = _bare(span[2] or span[3])
        if text.endswith((".py", ".ipynb")) and not _STARTS_AS_COMMAND.match(text):
            yield Mention(number, text, says_to_run and _tells_to_run(line[: span.start()], context))
        elif not re.fullmatch(r"(?:\w+ ?= ?\S+,? ?)+|[\w-]+", text) or _stands_alone(text, line, span.start()):
            yield snippet(text, span.start(), True)

    prose = _INLINE_CODE.sub(lambda span: "`" * len(span[0]), line).replace("\\_", "_").replace("**", "  ")
    if command := _IN_PROSE.search(prose):
        yield snippet(_without_prose(command[0]), command.start(), False)
        return
    if not spans:
        yield snippet(prose.rpartition(": ")[2].strip(), 0, False)
    for name in _FILE.finditer(prose):
        yield Mention(number, unquote(name[0]), says_to_run and _tells_to_run(prose[: name.start()], context))


def _stands_alone(word: str, line: str, start: int) -> bool:
    """Whether one word in backticks is a command, and not a tool's name or a setting that the prose cites."""
    return "=" not in word and (word == line.strip("`") or word == "pytest" or _tells_to_run(line[:start], ""))


def _without_prose(text: str) -> str:
    """`python a.py --k 3` from `Python a.py --k 3 to train the model.`"""
    words = re.findall(r"""(?:"[^"]*"|\S)+""", re.split(r"\s#|\s[-–—→|]\s|\s\(|`|</", text)[0])
    start = 3 if words[1] == "-m" or words[0] == "jupyter" else 2
    kept = [words[0].lower(), *words[1:start]]
    for word in words[start:]:
        is_subcommand = len(words) == start + 1 or (len(kept) == start and words[start + 1].startswith("--"))
        is_value = kept[-1].startswith("-") and word not in ("to", "and", "for", "in", "which", "or")
        if kept[-1][-1] in ".,;:)" or not (is_subcommand or is_value or _VALUE.fullmatch(word)):
            break
        kept.append(word)
    command = " ".join(kept).rstrip(".,;:)*")
    return command[:-1] if command[-1] in "\"'" and command.count(command[-1]) % 2 else command


def _tells_to_run(before: str, context: str) -> bool:
    lead = before if re.search(r"\w", before) else context if context.endswith(":") else ""
    return bool(_RUN.search(re.split(r"[.;!] ", lead)[-1][-80:]))


def _forbids(context: str) -> bool:
    return bool(_FORBIDDEN.search(re.split(r"[.;,!] ", context)[-1]))
