"""Words which show that a number is not a result of this repository."""

import re

from auditor.claims.words import fold

BASELINE = "a baseline"
DIFFERENCE = "a difference or a spread, not a result"
EARLIER = "an earlier result"
OTHERS = "someone else's result"
TARGET = "a target"
HYPOTHETICAL = "not stated as a fact"

_CUES = {
    OTHERS: r"papers?|et al|literature|published|publication|authors?|state.of.the.art|sota|leaderboard|kaggle score"
    r"|(?:prior|previous|related|other|existing|original|earlier|recent) (?:work|stud|research|project|approach"
    r"|solution|implementation|method|system|repo|people)\w*|(?:a|one|\d{4}) study|studies|researchers|they|their"
    r"|theirs|others|reported (?:by|in)|according to|humans?|experts?|radiologists?|doctors|tutorial|article"
    r"|winning (?:entry|solution|team)|commercial|industry|blog|textbook|reference|upstream"
    r"|articulo|literatura|litterature|artigo|articolo|studie|\[\d{1,2}\]",
    TARGET: r"(?:^|(?<=[(|,] )|(?<=[(]))\W{0,4}(?:(?:our|the|a|my) )?targets?|target(?= (?:of|is|was|acc|f1|auc|r2"
    r"|rmse|mae|recall|precision))|targeting|goals?|aims?|aiming|objective|hopes?|hoping|wants?|plans? to|planned"
    r"|roadmap|todo|future|next (?:step|version|release)s?|requires?|required|requirements?|must|needs? to"
    r"|acceptable|acceptance|criteri\w+|desired|minimum|gate|(?:try|trying) to|not (?:yet )?reached"
    r"|should (?:be (?:above|below|over|under|at least|greater|less|[<>≥≤])|exceed|stay)"
    r"|objetivo|objectif|ziel|obiettivo|malet|\[ \]",
    BASELINE: r"(?<!this )(?<!our )base.?lines?|chance|dummy|majority|most.frequent|no.skill|null (?:model|acc\w*)"
    r"|(?:random|naive)(?:ly)? (?:guess\w*|classifier|forecast\w*|model|predict\w*)|guessing|persistence|untrained"
    r"|always (?:predict|guess|answer|say)\w*|predicting (?:the )?(?:mean|average|median)|mean predictor"
    r"|seasonal.naive|(?:shuffled|permuted) labels|linea base",
    EARLIER: r"previous(?:ly)?|earlier|formerly|originally|initially|used to (?:be|get|reach|have|score)|old(?:er)?"
    r"|legacy|(?:first|initial|last|prior) (?:version|attempt|release|draft)|deprecated|anterior|precedente?",
    HYPOTHETICAL: r"(?:if|unless|whether|until)(?![^,]{0,120},)|would|could(?! (?:achieve|reach|get))|might|may"
    r"|suppose|imagine|for (?:example|instance)|e\.g|means that|(?:not|never|cannot|\w{2,6}n't)(?= (?:\w{1,12} )?"
    r"(?:reach|achiev|get|exceed|attain|hit|claim))|fails? to|failed to|misleading|asserts?",
}
_REASONS = list(_CUES)
_CUE = re.compile("|".join(rf"(?<![a-z])({cues})(?![a-z])" for cues in _CUES.values()))
_OURS = re.compile(
    r"\b(?:we|i|ours?|my|this (?:repo\w*|project|model|implementation|code|work|version)|here|now|currently"
    r"|achieved:|actual)\b"
)
_HEADINGS = {
    OTHERS: r"related work|prior (?:work|art)|literature|references|bibliograph|citations?|state.of.the.art"
    r"|(?:paper|published|reported|original)(?:'s)? (?:results|figures|numbers)|(?:from|in) the (?:original )?paper",
    TARGET: r"road.?map|future|to.?do\b|next steps|goals?\b|objectives?\b|planned|(?:success|acceptance) criteria"
    r"|targets\b|(?:performance|quality) (?:target|gate|requirement)|thresholds|ideas|trabajo futuro|mejoras"
    r"|(?:possible|potential|further) improvements|ameliorations|objetivos?|objectifs?",
    EARLIER: r"change.?log|(?:version|release) history|release notes|(?:previous|earlier|old) (?:results|versions?)",
    BASELINE: r"^\W*(?:the )?baselines?(?: results| performance)?\W*$",
}
_HEADING = re.compile("|".join(rf"\b({cues})" for cues in _HEADINGS.values()))
_SAMPLE = re.compile(
    r"\b(?:(?:example|sample|typical|illustrative) (?:\w{1,12} )?(?:output|run|response|result|session|log|report)"
    r"|output (?:example|format|sample)|(?:something|looks?|output) like|similar to|^\W*examples?\W*$"
    r"|(?:ejemplo|exemple|exemplo|esempio)s? d[ei] (?:salida|sortie|resultat|saida|output)|beispiel\w*|exempel\w*)"
)


def _plain(text: str) -> str:
    return fold(text[-400:]).lower().replace("_", " ")


def aside_in(text: str, inherited: str | None = None) -> str | None:
    """Why a number that follows `text` is no result. In "unlike the paper, we reach", it is one."""
    text = _plain(text)
    cues = list(_CUE.finditer(text))
    if not cues:
        return None if inherited in (OTHERS, EARLIER, BASELINE) and _OURS.search(text) else inherited
    reason = _REASONS[(cues[-1].lastindex or 1) - 1]
    rest = text[cues[-1].end() :]
    if reason in (OTHERS, EARLIER, BASELINE) and _OURS.search(rest):
        return None
    return reason


def aside_of_heading(heading: str) -> str | None:
    text = _plain(heading)
    found = _HEADING.search(text)
    if not found or (re.search(r"\b(?:and|&)\b|&", text) and re.search(r"result|perform", text)):
        return None
    return list(_HEADINGS)[(found.lastindex or 1) - 1]


def announces_sample(text: str) -> bool:
    return bool(_SAMPLE.search(_plain(text)))
