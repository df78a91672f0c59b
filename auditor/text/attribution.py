"""Words which show that a number is not a result of this repository."""

import re

from auditor.text.words import fold

BASELINE = "a baseline"
DIFFERENCE = "a difference or a spread, not a result"
EARLIER = "an earlier result"
OTHERS = "someone else's result"
TARGET = "a target"
HYPOTHETICAL = "not stated as a fact"
STEP = "a step on the way to a result"
TRAINING_LOSS = "a training loss"

_TRIVIAL = (
    r"chance|dummy|majority(?! vot)|most.frequent"
    r"|no.skill|null (?:model|acc\w*)|(?:random|naive)(?:ly)? (?:guess\w*|classifier|forecast\w*|model|predict\w*)"
    r"|guessing|persistence|untrained|always (?:predict|guess|answer|say)\w*|mean predictor"
    r"|predicting (?:the )?(?:mean|average|median)|seasonal.naive|(?:shuffled|permuted) labels"
)
_CUES = {
    OTHERS: (
        r"papers?|et al|literature|published|publication|authors?|state.of.the.art|sota|leaderboard"
        r"|(?:prior|previous|related|other|existing|original|earlier|recent) (?:work|stud|research|project"
        r"|approach|solution|implementation|method|system|repo|people)\w*|(?:a|one|\d{4}) study|studies"
        r"|researchers|they (?:report|achiev|reach|obtain|g[eo]t|claim|found)\w*|theirs|others"
        r"|their (?:\w{1,12} )?(?:model|method|result|approach|network|accuracy|figure)s?"
        r"|reported (?:by|in)(?! (?:[\w /-]{1,60}\.[a-z]{2,5}\b|the (?:script|code|notebook|run|log)))"
        r"|according to|human.level|humans|(?:human|expert) (?:acc|perf|annot)\w*|experts"
        r"|radiologists|doctors|tutorial|article|winning (?:entry|solution|team)|(?:kaggle|\w{1,20}'s) winner"
        r"|kaggle score|commercial|industry|blog|textbook|reference|upstream|\[\d{1,2}\]"
        r"|elsewhere|for (?:comparison|reference)|(?:kaggle|public|online|many) (?:notebooks|kernels|solutions)"
        r"|(?:networks|nets|models|methods|systems|approaches) (?:\w{1,12} )?(?:reach|achieve|get|score|exceed)"
        r"|articulo|literatura|litterature|artigo|articolo|studie"
    ),
    TARGET: (
        r"(?:^|(?<=[(|,] )|(?<=[(]))\W{0,4}(?:(?:our|the|a|my) )?targets?(?! (?:var|col|enc|class|is a))"
        r"|target(?= (?:of|acc|f1|auc|r2|rmse|mae|recall|precision))|targeting|goals?|aims?|aiming|objective"
        r"|hopes?|hoping|wants?|plans? to|planned|roadmap|todo|future (?:work|version|release|goal)s?|^future"
        r"|in the future|next (?:step|version|release)s?|requires?|required|requirements?|must|needs? to"
        r"|acceptable|acceptance|criteria|desired|minimum|gate|(?:try|trying) to|not (?:yet )?reached"
        r"|should (?:be (?:above|below|over|under|at least|greater|less|[<>≥≤])|exceed|stay)"
        r"|(?:checks?|verif(?:y|ies)|ensures?) that|a (?:good|perfect|useful) (?:model|classifier|score)"
        r"|objetivo|objectif|ziel|obiettivo|malet|\[ \]"
    ),
    BASELINE: rf"(?<!this )(?<!our )(?<!after )(?<!this simple )base.?lines?|linea base|{_TRIVIAL}",
    EARLIER: (
        r"previous|previously(?! unseen)|earlier|formerly|originally|initially|legacy|deprecated"
        r"|old(?:er)? (?:\w{1,12} )?(?:model|version|result|code|pipeline|acc|f1|score|run|number)\w*"
        r"|used to (?:be|get|reach|have|score)|(?:first|initial|last|prior) (?:version|attempt|release|draft)"
        r"|anterior|precedente?"
    ),
    HYPOTHETICAL: (
        r"(?:if|unless|whether|until)(?![^,]{0,120},)|would|suppose|imagine|for (?:example|instance)|e\.g"
        r"|(?:could|might|may)(?! (?:\w{1,12} )?(?:vary|differ|change))|means that|fails? to|failed to"
        r"|(?:not|never|cannot|\w{2,6}n't)(?= (?:\w{1,12} )?(?:reach|achiev|get|exceed|attain|hit|claim))"
        r"|misleading|asserts?"
    ),
}
_CUE = re.compile("(?<![a-z])(?:" + "|".join(f"({cues})" for cues in _CUES.values()) + ")(?![a-z])")
_OURS = re.compile(
    r"\b(?:we|i|ours?|my|here|now|currently|actual"
    r"|this (?:repo\w*|project|model|implementation|code|work|version))\b"
)
# What is only compared with is not what the sentence goes on to report.
_COMPARED = re.compile(
    r"\b(?:(?:compared|comparison|contrast|in line|consistent) (?:with|to)|^(?:as in|like|following|matching)"
    r"|unlike|beats?|beating|outperform\w{0,3})\b"
    r"[^,]{1,80}?(?:,(?! which)| with (?!which))"
)
_HEADINGS = {
    OTHERS: (
        r"related work|prior (?:work|art)|literature|references|bibliograph|citations?|state.of.the.art"
        r"|(?:paper|published|reported|original)(?:'s)? (?:results|figures|numbers)"
        r"|(?:from|in) the (?:original )?paper"
    ),
    TARGET: (
        r"road.?map|future|to.?do\b|next steps|goals?\b|objectives?\b|planned|targets\b|thresholds|ideas"
        r"|(?:success|acceptance) criteria|(?:performance|quality) (?:target|gate|requirement)"
        r"|(?:possible|potential|further) improvements|trabajo futuro|mejoras|ameliorations|objetivo|objectif"
    ),
    EARLIER: (r"change.?log|(?:version|release) history|release notes|(?:previous|earlier|old) (?:results|version)"),
    BASELINE: r"^\W*(?:the )?baselines?(?: results| performance)?\W*$",
}
_HEADING = re.compile("|".join(rf"\b({cues})" for cues in _HEADINGS.values()))
_SAMPLE = re.compile(
    r"\b(?:(?:example|sample|typical|illustrative) (?:\w{1,12} )?(?:output|run|response|result|log|report)"
    r"|output (?:example|format|sample)|(?:something|looks?|output) like|similar to|^\W*examples?\W*$"
    r"|(?:ejemplo|exemple|exemplo|esempio)s? d[ei] (?:salida|sortie|resultat|saida|output)|beispiel|exempel)"
)
_CITATION = re.compile(r"[A-Z][a-z]{1,30}(?:,? ?| \()(?:19|20)\d\d[a-z]?(?:[)\],;]|$)")
_OF_ANOTHER_MODEL = (OTHERS, EARLIER, BASELINE)


def _plain(text: str) -> str:
    return fold(text[-400:]).lower().replace("_", " ")


def aside_in(text: str, inherited: str | None = None) -> str | None:
    """Why a number that follows `text` is no result. In "unlike the paper, we reach", it is one."""
    text = _COMPARED.sub(" ", _plain(text))
    cues = list(_CUE.finditer(text))
    reason = list(_CUES)[(cues[-1].lastindex or 1) - 1] if cues else inherited
    is_ours = _OURS.search(text, cues[-1].end() if cues else 0)
    return None if is_ours and reason in _OF_ANOTHER_MODEL else reason


def aside_of_heading(heading: str) -> str | None:
    text = _plain(heading)
    found = _HEADING.search(text)
    if not found or (re.search(r"\band\b|&", text) and re.search(r"result|perform", text)):
        return None
    return list(_HEADINGS)[(found.lastindex or 1) - 1]


def is_one_of_several_topics(heading: str) -> bool:
    """As in "Conclusion and future work", under which a number may be of either."""
    parts = re.split(r"\band\b|&|\bvs\b|\bversus\b|/", _plain(heading))
    return len(parts) > 1 and not all(map(_HEADING.search, parts))


def cites(name: str) -> bool:
    """Whether a name holds an author and a year. It may credit the method, or the number."""
    return bool(_CITATION.search(fold(name[:200])))


def names_trivial_model(text: str) -> bool:
    """Whether a baseline is one that learns nothing."""
    return bool(re.search(_TRIVIAL, _plain(text)))


def announces_sample(text: str) -> bool:
    return bool(_SAMPLE.search(_plain(text)))
