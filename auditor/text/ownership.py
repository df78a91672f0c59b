"""Whether a document's number is this repository's, plainly someone else's, or unclear.

A word such as "paper" or "goal" sets a number aside only where nothing else in its place speaks of this
repository's model. Where both do, or where the subject is unknown, the number is unclear.
"""

import re
from collections.abc import Sequence

from auditor.records.claims import MetricStatement
from auditor.text import attribution, progress
from auditor.text import vocabulary as words
from auditor.text.labels import is_about_results
from auditor.text.predicates import INDEFINITE, REACHES, why_not_reported
from auditor.text.quantifiers import THESE_MODELS
from auditor.text.scope import Reading
from auditor.text.tokens import Token, at, tokenize
from auditor.text.words import fold, split, word_set

OUR_MODEL = r"(?:the (?:(?:final|best|trained|tuned) )?|(?:this|our|my) (?:[\w-]+ ){0,3}?)(?:model|classifier|network)"
_NO_COMPARISON = r"(?:(?!\b(?:than|to|vs|versus|against|while|whereas|but|below|unlike|compared)\b)[^,;(])*$"
# A main clause about our model, with no comparison between its verb and the number.
_OURS_REACHES = re.compile(
    rf"(?:^|[,;:] |\b(?:and|but) )(?P<subject>we|i|it|{OUR_MODEL})(?: (?:\w+ly|now|also|still)|[^;]*,|[^,;]* and)? "
    rf"{REACHES} {_NO_COMPARISON}"
)
# "Scores" may be a noun, and "obtained by" has its subject behind it.
_REACHES_SO = re.compile(rf"(?<=\w )(?!scores){REACHES} (?!(?:by|in|from) ){_NO_COMPARISON}", re.I)
_CITING = re.compile(r"(?:according to|as reported|in) (?!(?:in |by )?(?:our|my|this) )", re.I)
_OWN_WRITING = re.compile(r"\b(?:our|my|this) (?:paper|article|tutorial|blog|study|publication)\b", re.I)
_LIKENED = re.compile(r"\W{0,4}(?:as|like|matching|same|similar|in line)\b", re.I)
_HAVING = re.compile(rf"{REACHES}|gives|gave|has|have|had|is|was|are|were")
_HAS_SUBJECT = re.compile(rf"\b(?:{_HAVING.pattern}|with)\b", re.I)
_SPEAKERS = word_set("we our my i this it its")
_PARTS_OF_A_PROJECT = word_set("script code run program notebook experiment training method approach system")
_OCCASIONS = word_set("run try attempt experiment version")
_NAMES = ("metric", "split", "bare_split", "model")
_STANDING = word_set("existing production original other rival competing first")
_HAS_REACHED = re.compile(
    r"\b(?:achieve[sd]|reache[sd]|scored|attain(?:s|ed)|obtain(?:s|ed)|currently)\b[^,;(]*$", re.I
)
_SUPPOSING = re.compile(r"\b(?:if|unless|whether|until|that|when|once|suppose|not|never)\b[^,;]*$", re.I)
_NO_FACTS = (attribution.TARGET, attribution.HYPOTHETICAL)
_OF_ANOTHER = (attribution.OTHERS, attribution.EARLIER, attribution.BASELINE)


def in_sentence(said: MetricStatement, lead: str, rest: str, inherited: str | None, titles: str) -> MetricStatement:
    """`lead` and `rest` stand before and after the number. `inherited` is why its surroundings set numbers aside."""
    lead = lead[-600:]
    if not said.aside:
        subject = None if said.model else _unknown_subject(lead, titles, has_split=said.split is not None)
        if subject:
            return _unclear(said, f"it is said of “{subject}”, which may not be this repository's model")
        return _unclear(said, reason) if (reason := why_not_reported(said, lead, rest)) else said
    if said.aside == attribution.OTHERS and inherited not in _OF_ANOTHER and _only_mentions_others(lead, rest):
        return _unclear(said, "its sentence mentions other work, and does not give the number as that work's")
    these = THESE_MODELS.search(lead) if said.aside == attribution.OTHERS and inherited not in _OF_ANOTHER else None
    if these and not any(map(attribution.aside_in, (lead[: these.end()], lead[these.end() :], rest))):
        return _unclear(said, f"it is said of “{these[0]}”, which may be this repository's")
    if said.aside in _NO_FACTS and _was_reached(lead):
        return _unclear(said, f"its words speak both of a result and of {_subject_of(said.aside)}")
    ours = _OURS_REACHES.search(fold(lead).lower())
    # Under "Related work", "the model" is someone else's, and "our previous model" says so itself.
    if not ours or said.aside == attribution.DIFFERENCE or inherited in _OF_ANOTHER:
        return said
    is_quoted = _CITING.match(lead) and not _SPEAKERS.intersection(ours["subject"].split()) - {"it"}
    if is_quoted or attribution.aside_in(ours["subject"]) == attribution.EARLIER:
        return said
    return _unclear(said, f"its words speak both of this repository's model and of {_subject_of(said.aside)}")


def _was_reached(lead: str) -> bool:
    """Whether the number follows "achieves" or "scored", with no word of a goal or a possibility after that."""
    verb = _HAS_REACHED.search(lead)
    return bool(verb and not attribution.aside_in(lead[verb.start() :]) and not _SUPPOSING.search(lead))


def is_praise(lead: str) -> bool:
    """Whether its mention of other work or a goal only describes what is reached: "it achieves human-level results"."""
    verb = _REACHES_SO.search(lead)
    return bool(verb and attribution.aside_in(verb[0]) and not attribution.aside_in(lead[: verb.start()]))


def _only_mentions_others(lead: str, rest: str) -> bool:
    """As in "With the authors' features, accuracy is 97%" and "Accuracy is 97%, as in the paper"."""
    if _OWN_WRITING.search(lead) or is_praise(lead):
        return True
    if attribution.aside_in(lead) != attribution.OTHERS:
        return bool(_LIKENED.match(rest))
    opening, _, clause = lead.rpartition(", ")
    subject = [token for token in tokenize(clause) if token.text not in words.ARTICLES]
    is_a_new_subject = subject and (subject[0].kind in _NAMES or subject[0].text == "model")
    return bool(opening and is_a_new_subject and not _CITING.match(opening) and not attribution.aside_in(clause))


def _subject_of(aside: str) -> str:
    return "a possibility" if aside == attribution.HYPOTHETICAL else aside


def _unclear(said: MetricStatement, reason: str) -> MetricStatement:
    return said.model_copy(update={"aside": None, "unclear": said.unclear or reason})


def _unknown_subject(lead: str, titles: str, *, has_split: bool) -> str | None:
    tokens = tokenize(lead) if _HAS_SUBJECT.search(lead) else []
    if occasion := _one_occasion(tokens):
        return lead[occasion[0].start : occasion[-1].end]
    if not tokens or any(token.text in _SPEAKERS for token in tokens):
        return None
    if tokens[0].text in INDEFINITE and (end := _first(tokens[:5], re.compile("with"))):
        return lead[: tokens[end - 1].end].strip()  # "A model with 99% accuracy" is any model.
    verb = _first(tokens, _HAVING) or _first_past_tense(tokens)
    if not verb or any(token.kind == "metric" for token in tokens[:verb]):
        return None
    parts: list[list[Token]] = [[]]
    for token in tokens[:verb]:
        parts += [[]] if token.text in (",", ":", ";", "—") else []
        parts[-1] += [token] if token.kind != "mark" else []
    subject = parts[-1] or parts[0]  # After a clause between commas, it is what came before that.
    end = next((index for index, token in enumerate(subject) if token.text in words.PREPOSITIONS), len(subject))
    subject = subject[:end]
    known = words.PLAIN | _PARTS_OF_A_PROJECT | {piece.text for piece in split(titles)}
    unknown = [t.text for t in subject if t.kind == "word" and t.text not in known and not t.text.endswith("ed")]
    # "The two-layer network" describes ours, while "the existing model" and "Google's model" tell another from it.
    is_model = bool(subject) and subject[-1].text in ("model", "classifier", "regressor", "network")
    if is_model and not any(token.text == "s" or token.text in _STANDING for token in subject):
        return None
    # Only a model has a test set, whatever it is called: "the detector".
    allowed = 1 if has_split and not is_model else 0
    return lead[subject[0].start : subject[-1].end][:80] if len(unknown) > allowed else None


def _one_occasion(tokens: Sequence[Token]) -> Sequence[Token]:
    """A subject such as "my early run" is the author's, and tells that run from the one in the commit."""
    subject = tokens[: _first(tokens, _HAVING) or 0][-3:]
    if at(subject, len(subject) - 1).text == "submission":  # It is scored elsewhere.
        return subject[-2:]
    is_told_apart = len(subject) == 3 and subject[0].text in words.ARTICLES and subject[1].text not in words.PLAIN
    return subject if is_told_apart and subject[1].kind == "word" and subject[2].text in _OCCASIONS else ()


def _first_past_tense(tokens: Sequence[Token]) -> int | None:
    """The place of "agreed" in "the annotators agreed with"."""
    place = _first(tokens, re.compile("with"))
    return place - 1 if place and tokens[place - 1].text.endswith("ed") else None


def _first(tokens: Sequence[Token], word: re.Pattern[str]) -> int | None:
    return next((index for index, token in enumerate(tokens) if word.fullmatch(token.text)), None)


def in_document(readings: Sequence[Reading]) -> list[Reading]:
    """What only the whole document shows: where a log ends, and whether a baseline is all that it reports."""
    logs: dict[object, list[int]] = {}
    last_results: dict[str, int] = {}
    for index, (_, _, said, _) in enumerate(readings):
        if progress.is_step(said) and not said.aside:
            logs.setdefault((said.metric, said.split, said.model), []).append(index)
        elif not said.aside:
            last_results[said.metric] = index
    settled = list(readings)
    for steps in logs.values():
        said = readings[steps[-1]].statement
        if len(steps) == 1 and said.split not in (None, "train"):
            continue  # "At epoch 12 the test accuracy is 0.99" is no log.
        # The last step is the result, unless one follows it.
        for index in steps if last_results.get(said.metric, -1) > steps[-1] else steps[:-1]:
            settled[index] = settled[index].changed(aside=attribution.STEP, unclear=None)
        if len(steps) > 1 and not settled[steps[-1]].statement.aside:
            settled[steps[-1]] = settled[steps[-1]].changed(unclear="it ends a log, and may not be given as a result")
    for index, found in enumerate(settled):
        if _tells_of_training(found.statement):
            settled[index] = found.changed(aside=found.statement.aside or attribution.TRAINING_LOSS, unclear=None)
    has_results = any(not found.statement.aside for found in settled)
    return [_measured(_baseline(found, has_results)) for found in settled]


def _measured(found: Reading) -> Reading:
    """People aim at round numbers, and suppose them. Whatever its words say, an 86.8% was measured."""
    said = found.statement
    digits = f"{abs(said.value):.8e}".partition("e")[0].replace(".", "").rstrip("0")
    is_round = len(digits) < 3 or digits.endswith("5") or digits.startswith("99")
    if said.aside not in _NO_FACTS or said.comparison not in ("equal", "about") or is_round:
        return found
    if attribution.names_trivial_model(found.text):  # Chance among three classes is 33.3%.
        return found
    return found._replace(statement=_unclear(said, f"it is given as {_subject_of(said.aside)}, but is no round number"))


def _tells_of_training(said: MetricStatement) -> bool:
    """A loss that names no rows is a result where it is stated as one, or stands under a heading of results."""
    is_told = said.unclear and not is_about_results(said.heading or "")
    return progress.is_training_loss(said) and bool(said.split or said.iteration or is_told)


def _baseline(found: Reading, has_other_results: bool) -> Reading:
    """One that has a model's name, or a row of its own, may well be trained by the repository."""
    said = found.statement
    if said.aside != attribution.BASELINE or attribution.names_trivial_model(f"{said.model} {found.text}"):
        return found
    if has_other_results and not said.model:
        return found
    return found._replace(statement=_unclear(said, "it is called a baseline, and may be this repository's model"))
