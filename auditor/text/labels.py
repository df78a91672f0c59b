"""Reads words that hold no result but describe some: a table's header, a key, a heading, a lead-in."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from auditor.text import attribution
from auditor.text import vocabulary as words
from auditor.text.model_names import model_families
from auditor.text.scope import TextScope
from auditor.text.tokens import Token, at, is_count, tokenize
from auditor.text.words import fold, split, word_set

_LIMITS = word_set("threshold target goal min minimum limit tolerance tol floor ceiling cutoff required")
_NAMED_MODEL = re.compile(
    r"\W{0,8}(?:[\w-]{1,16} ){0,2}(?:model|modelo|modele|modell|classifier|algorithm)(?: name| used| type)?"
    r" ?[:=] ?(.{1,80})",
    re.I,
)
_ABOUT_RESULTS = re.compile(r"result|perform|metric|report|eval|benchmark|ergebnis|risultat", re.I)
_DECORATION = re.compile(r"^[\W_]{0,80}(?:\d{1,2}[.)]\s+)?|[^\w)\]]{1,80}$")
_VARIANT = re.compile(
    r"\b(?:before|without|w/o|leak\w{0,3}|ablation|threshold|noisy|noise|corrupted|adversarial|external|subgroup"
    r"|per.class|log.scale|log.space|antes|avant|sans|ohne|utan|version \d[\d.]{0,8}|v\d[\d.]{0,8}"
    # "More accurate on weekdays" speaks of some of the rows.
    r"|(?:better|worse|stronger|weaker|(?:more|less|most|least) (?:accurate|reliable|precise)) (?:on|for|among|during)"
    r"(?! (?:the |an? )?(?:test|valid|train|held|hold|unseen|cross|cv|this|all|every|both|average))"
    r"|at (?:an? )?\d[\d.]{0,6} ?%? (?:precision|recall|specificity|sensitivity|fpr|false positive)"
    r"|(?:\d{1,4}|several|multiple|three|five|ten) (?:\w{1,12} )?(?:runs|seeds"
    r"|repeats))\b(?: [\w.-]{1,20}){0,2}",
    re.I,
)
_SECOND_PART = re.compile(r"\([^()]{1,60}\)|\[[^\[\]]{1,60}\]|(?:±|\+/-) ?\w{1,12}")
_TUNING = re.compile(r"tun(?:e|ing)|search|select|chos|choos|pick|optimi|hyper|early.stop", re.I)
_FITTING = word_set("trained train training fit fits fitted fitting learns tuned selected chosen picked trains")


class Label(NamedTuple):
    scope: TextScope
    metrics: int  # How many metrics it names.
    unknown: str  # The words that we do not know, as written.


def trimmed(text: str) -> str:
    """Less the numbering, emoji and rules around it."""
    return _DECORATION.sub("", text.strip()[:200])


def variant_in(text: str) -> str | None:
    """Words which make a result that of a variant of the experiment."""
    found = _VARIANT.search(text.replace("_", " "))
    return found[0] if found else None


def unknown_words(text: str, tokens: Sequence[Token]) -> str:
    odd = [token for token in tokens if token.kind == "word" and token.text not in words.PLAIN]
    return text[odd[0].start : odd[-1].end] if odd else ""


def names_no_result(text: str) -> bool:
    """Whether a label that names no metric is of a cost, a setting, a count or a spread."""
    present = {piece.text for piece in split(text)}
    return not present.isdisjoint(words.NO_RESULT_WORDS | words.DIFFERENCE_WORDS | words.COUNTED - {"set", "x"})


def is_about_results(text: str) -> bool:
    return bool(_ABOUT_RESULTS.search(fold(text)))


def one_split(tokens: Sequence[Token]) -> str | None:
    named = {token.text for token in tokens}
    if "cv" in named:
        return None if "train" in named else "cv"
    return named.pop() if len(named) == 1 else None


def scored_splits(text: str, tokens: Sequence[Token]) -> list[Token]:
    """The splits in running text, less those that the model was only fitted or tuned on."""
    found = []
    for index, token in enumerate(tokens):
        earlier = [other.text for other in tokens[max(index - 5, 0) : index] if other.kind != "mark"]
        is_fitted = token.text != "test" and not _FITTING.isdisjoint(earlier)
        # "With 500 training images" counts them, and "on 500 training images" scores them.
        is_fitted |= token.text == "train" and at(tokens, index - 1).kind == "number" and "on" not in earlier
        is_tuning = token.text in ("cv", "validation") and _TUNING.search(text)
        if token.kind == "split" and not is_fitted and not is_tuning:
            found.append(token)
    return found


def one_model(text: str, tokens: Sequence[Token]) -> str | None:
    names = [text[token.start : token.end] for token in tokens if token.kind == "model"]
    return names[0] if names and all(same_model(names[0], name) for name in names) else None


def same_model(one: str, other: str) -> bool:
    return one == other or bool(model_families(one) & model_families(other))


def class_in(text: str, tokens: Sequence[Token]) -> str | None:
    """ "Class 1", "class spam" or "the spam class"."""
    for index, token in enumerate(tokens):
        if token.kind == "class":
            return token.text
        if token.kind == "word" and token.text in words.CLASS_WORDS:
            before = at(tokens, index - 1 - (at(tokens, index - 1).text in ("-", "'", '"')))
            after = at(tokens, index + 1 + (at(tokens, index + 1).text in ("'", '"', "=")))
            is_counted = is_count(before) and at(tokens, index - 1).text == "-"
            if is_counted or before.text in ("per", "multi", "each", "every", "two", "three") or "weigh" in after.text:
                return None
            for name in (before, after):
                if name.kind == "word" and name.text not in words.PLAIN:
                    return text[name.start : name.end]
    return None


def aside_of_name(tokens: Sequence[Token]) -> str | None:
    """For the words right next to a metric's name: "accuracy gap", "min F1"."""
    present = {token.text for token in tokens if token.kind == "word"}
    if present & words.DIFFERENCE_WORDS or any(token.text in ("δ", "±", "+/-", "σ") for token in tokens):
        return attribution.DIFFERENCE
    head = _head(tokens)
    # "Tuned threshold" names a variant, as "accuracy threshold" does not.
    is_a_variant = len(head) > 1 and all(token.kind != "metric" for token in head)
    limits = _LIMITS - {"threshold", "cutoff"} if is_a_variant else _LIMITS
    return attribution.TARGET if any(token.text in limits for token in head) else None


def _head(tokens: Sequence[Token]) -> Sequence[Token]:
    """Less what only qualifies the metric: "recall at the chosen threshold" and "F1 (threshold 0.3)" are results."""
    metric = next((index for index, token in enumerate(tokens) if token.kind == "metric"), len(tokens))
    for index in range(metric + 1, len(tokens)):
        is_remark = tokens[index].text == "(" and at(tokens, index + 2).text != ")"
        if is_remark or tokens[index].text in ("at", "@", *words.PREPOSITIONS):
            return tokens[:index]
    return tokens


def has_spread(tokens: Sequence[Token], index: int) -> bool:
    """For "0.8 ± 0.1" and "0.82 (0.75-0.88)". Then a label's "(mean ± sd)" or "(95% CI)" names the second part."""
    quantity = at(tokens, index).quantity
    is_followed = at(tokens, index + 1).text in ("(", "[") and at(tokens, index + 2).kind == "number"
    return quantity is not None and (is_followed or quantity.spread is not None)


def without_spread(label: str) -> str:
    """ "AUC" for "AUC (95% CI)", and "F1" for "F1 ± sd"."""
    return _SECOND_PART.sub(
        lambda part: "" if aside_of_name(tokenize(part[0])) == attribution.DIFFERENCE else part[0], label
    ).strip()


@lru_cache(maxsize=2048)
def read_label(text: str) -> Label:
    """A few words, every one of which is about the numbers that they label."""
    tokens = tokenize(text)
    metrics = [token for token in tokens if token.kind == "metric"]
    metrics = [token for token in metrics if token.text != "score"] or metrics
    spellings = {text[token.start : token.end].lower() for token in metrics}
    if len(spellings) == len(metrics) and len({token.text for token in metrics}) == 1:
        metrics = metrics[:1]  # "Average precision / PR-AUC" names one metric twice.
    splits = [token for token in tokens if token.kind in ("split", "bare_split")]
    class_label = class_in(text, tokens)
    is_model = any(token.kind == "model" for token in tokens)
    only_model = is_model and not metrics and not splits
    scope = TextScope(
        metric=metrics[0].text if len(metrics) == 1 else None,
        metric_words=text[metrics[0].start : metrics[0].end] if metrics else None,
        split=one_split(splits),
        model=trimmed(text) if only_model else one_model(text, tokens),
        average=next((token.text for token in tokens if token.kind == "average" and not is_model), None),
        class_label=class_label,
        aside=(None if is_model else aside_of_name(tokens)) or attribution.aside_in(text),
        condition=trimmed(text) if splits and not one_split(splits) else variant_in(text),
        iteration=next((token.text for token in tokens if token.kind == "iteration"), None),
        percent=any(token.text in ("%", "percent", "pct") for token in tokens),
    )
    return Label(scope, len(metrics), "" if class_label else unknown_words(text, tokens))


def names_its_model(text: str) -> str | None:
    """The model of "Best model: SVM"."""
    named = _NAMED_MODEL.fullmatch(fold(text))
    if not named:
        return None
    name = trimmed(text[named.start(1) :])
    tokens = tokenize(name)
    if any(token.kind == "model" for token in tokens):
        return one_model(name, tokens) and (name if len(tokens) <= 8 else one_model(name, tokens))
    return None


def _is_a_sentence(tokens: Sequence[Token]) -> bool:
    """Then not all of it is the model's name: "Trained an SVM", or "The run selects an SVM:"."""
    ends_in_model = [token.kind for token in tokens[-2:]] == ["model", "mark"] and tokens[-1].text == ":"
    return tokens[0].text in _FITTING or (tokens[0].text in words.ARTICLES and ends_in_model)


def read_lead_in(text: str) -> TextScope:
    """What a heading, a caption or an introducing line says of the numbers below it."""
    tokens, label = tokenize(text), read_label(text)
    said = label.scope
    is_brief = sum(token.kind == "word" and token.text not in words.PLAIN for token in tokens) <= 2
    is_of_results = bool(label.metrics) or is_about_results(text)
    model = one_model(text, tokens) if is_brief or text.rstrip().endswith(":") else None
    if model and is_brief and not is_of_results and not _is_a_sentence(tokens):
        model = said.model
    # A "Training" section is about how to train; its numbers need not be of the training rows.
    is_split_label = not label.unknown and (said.split != "train" or label.metrics or len(tokens) == 2)
    splits = scored_splits(text, tokens)
    if is_split_label and (is_of_results or ":" in text):
        splits += [token for token in tokens if token.kind == "bare_split"]
    is_iteration = is_brief and not (said.iteration or "").startswith("step")
    return TextScope(
        metric=said.metric if said.metric != "score" else None,
        metric_words=said.metric_words,
        percent=said.percent and bool(label.metrics),
        split=one_split(splits),
        model=names_its_model(text) or model,
        average=said.average if is_brief or label.metrics else None,
        class_label=said.class_label if is_brief else None,
        iteration=said.iteration if is_iteration else None,
        condition=variant_in(text),
        sample=attribution.announces_sample(text),
    )
