import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from tests.projects import ROOT

README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
OTHERS = ("*/README.md", "examples/*/README.md", "integrations/**/*.md", ".mlaudit/**/*.md")
PAGES = [README, *MANUAL, *(page for pattern in OTHERS for page in ROOT.glob(pattern))]


@cache
def tokens(page: Path) -> list[Token]:
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page: Path) -> list[str]:
    """As GitHub makes them from the headings."""
    titles = [tokens(page)[at + 1].content for at, token in enumerate(tokens(page)) if token.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def links(page: Path) -> Iterator[tuple[Path, str]]:
    """The file and the anchor of each relative link and image."""
    for token in (part for block in tokens(page) for part in block.children or [block]):
        written = [str(token.attrs[name]) for name in ("href", "src") if name in token.attrs]
        if token.type.startswith("html"):
            written += re.findall(r'(?:href|src)="(.*?)"', token.content)
        for url in map(urlsplit, written):
            if not url.scheme:
                yield (page.parent / unquote(url.path)).resolve() if url.path else page, url.fragment


def test_every_relative_link_leads_to_a_file_and_to_one_heading():
    broken = [
        f"{page.relative_to(ROOT)} -> {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchors(target).count(anchor) != 1)
    ]

    assert broken == []


def test_the_readme_links_to_every_page_of_the_manual():
    assert {target for target, _ in links(README) if target in MANUAL} == set(MANUAL) != set()
