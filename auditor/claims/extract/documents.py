"""Reads the results that a README, a model card or a notebook's text reports."""

import re
from collections.abc import Iterator
from dataclasses import replace

from auditor.claims.extract.console import read_printed
from auditor.claims.extract.passages import Listing, Passage, Sentence, Table
from auditor.claims.extract.scope import Reading
from auditor.claims.extract.sentences import read_sentence
from auditor.claims.extract.tables import read_table
from auditor.claims.words import word_set

_SOURCE_LANGUAGES = word_set("js javascript ts r sql java c cpp html css dockerfile makefile mermaid bibtex toml ini")
_CODE = re.compile(
    r"\s{0,80}(?:[$%!#@]|>>> |\.\.\. |--?[a-z]|(?:python[\d.]{0,4}|pip3?|uv|make|dvc|docker|curl|git|export"
    r"|import|from|def|if|elif|assert|return|for|while|mlflow|jupyter|poetry|conda|bash|sh) |print\("
    r"|[\w.]{1,60}\()|[^=]{1,80}= ?[\w.]{1,60}\(",
)
_SETTINGS = re.compile(r"config|setting|param|threshold|option|request|payload|\.ya?ml|schema|\bapi\b|endpoint", re.I)
_OUTCOME = re.compile(r"result|metric|output|perform|score|eval", re.I)


def read_results(passage: Passage) -> Iterator[Reading]:
    if isinstance(passage, Table):
        readings = read_table(passage.rows, passage.scope)
    elif isinstance(passage, Listing):
        readings = _read_listing(passage)
    else:
        readings = _read_prose(passage)
    return (found for found in readings if not (found.statement and found.statement.iteration))


def _read_prose(sentence: Sentence) -> Iterator[Reading]:
    if any(character.isdigit() for character in sentence.text) and not sentence.text.endswith("?"):
        for found in read_sentence(sentence.text, sentence.scope):
            yield Reading(sentence.line_at(found.offset), sentence.text, found.statement, sentence.scope.sample)


def _read_listing(listing: Listing) -> Iterator[Reading]:
    if listing.language in _SOURCE_LANGUAGES:
        return
    scope = listing.scope
    lines = [(number, "" if _CODE.match(text) else text.replace("**", "  ")) for number, text in listing.lines]
    if listing.language in ("python", "py", "json", "yaml", "yml"):
        about = f"{listing.headings.rpartition(' / ')[2]} {listing.lead_in}"
        if _SETTINGS.search(about) or not _OUTCOME.search(about):
            return
        scope = replace(scope, sample=scope.sample or listing.language == "json")
    for found in read_printed(lines, scope):
        # A pasted log's losses would bury the claims.
        if found.statement:
            yield found
