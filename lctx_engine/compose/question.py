"""Reads a task in words: the terms to look for, and the identifiers that it names."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from lctx_engine.compose.roles import Role
from lctx_engine.compose.terms import parts, stem, words
from lctx_engine.syntax.languages import language_of

# The rest of a longer task is not read.
LONGEST_TASK = 2000
MOST_WORDS = 100
_SHORTEST_ABBREVIATION = 3
_JOINED_WEIGHT = 0.5
_AFTER_MARK = re.compile(rb"(?:`|\.|::)(\w+)")
_QUALIFIED = re.compile(rb"\b(\w++)(?:\.|::)(?=(\w+))")
_BEFORE_MARK = re.compile(rb"\b(\w++)(?:\(|`|\.\w|::)")
_PATH = re.compile(r"(?<![\w./-])(?:\./)?([\w-][\w./-]{0,300}\w)")
_ROLE_WORDING = {
    Role.TEST: re.compile(r"\b(?:tests|tested|test (?:for|of|that|case)|test_\w+)\b", re.I),
    Role.ASIDE: re.compile(r"\b(?:examples? (?:of|for)|benchmarks?|vendored)\b", re.I),
    Role.PROSE: re.compile(r"\b(?:docs|document(?:ation|ed)|readme|changelog)\b", re.I),
}

# English function words. Code lacks them, so rarity alone would take them for the point.
_FUNCTION_WORDS = frozenset(
    """a about after all also an and another any are as at be been before being between both but by
    can could did do does each every for from had has have how i if in into is it its like me my no
    not of on once one onto or other our over per s should so some such than that the their them
    then there these they this those through to up us using via was we were what when where whether
    which while who whose why will with within without would you your""".split()  # noqa: SIM905
)
# Questions are often passive, and code names are not. The stemmer knows only regular verbs.
_IRREGULAR_VERBS = {
    "built": "build",
    "caught": "catch",
    "chosen": "choose",
    "drawn": "draw",
    "found": "find",
    "held": "hold",
    "kept": "keep",
    "made": "make",
    "sent": "send",
    "shown": "show",
    "taken": "take",
    "thrown": "throw",
    "written": "write",
}


class Intent(Enum):
    """What kind of answer a task wants."""

    TOPIC = auto()  # the files that deal with something
    BODY = auto()  # one definition, whole
    USES = auto()  # one definition, and where it is used


# The first wording that is found decides. Its words, and those of _FRAME, are not searched for.
_INTENT_WORDING = {
    Intent.USES: re.compile(
        r"\b(?:call[ -]?sites?|callers|usages?(?= of)|(?:uses|caller)(?= of)|references(?= to)"
        r"|(?:who|what) (?:calls|uses)|(?:every|all(?: the)?) (?:places?|caller|use)\b)"
        r"|(?<=\S) (?:used|called)\W*$|\b(?:is (?:it|that) used|uses? it)\b",
        re.I,
    ),
    Intent.BODY: re.compile(
        r"\b(?:(?:its|their|the|whole|full) (?:body|source)\b(?= of|[.,?]|$)|in full"
        r"|(?:source code|definition) of"
        r"|(?:which|what|the) (?:function|method)(?= that| which| \w+s\b))"
        r"|^\s*(?:show|print)\b(?! (?:me )?(?:how|where))",
        re.I,
    ),
}
_ROUTE_WORDINGS = [
    re.compile(wording, re.I | re.S)
    for wording in (
        r"\b(?:trace|follow|route|path|chain|calls|flow|gets?|go(?:es)?)\b.{0,60}?\bfrom\b"
        r"(?P<start>.{1,300}?)\b(?:(?:in)?to|until)\b(?P<end>.+)",
        r"\b(?:how|trace)\b(?P<start>.{1,300}?)\b(?:reach(?:es)?|leads? to"
        r"|ends? up (?:in|at|calling))\b(?P<end>.+)",
        r"^\s*trace\b(?P<start>.{1,300}?)\b(?:in)?to\b(?P<end>.+)",
    )
]
_USE_WORDINGS = [
    re.compile(wording, re.I | re.S)
    for wording in (
        r"^(?P<end>.{1,300}?)\bhow (?:does |do )?(?P<start>.{1,100}?) uses? (?:it|them|that)\b",
        r"\bhow do(?:es)? (?P<start>.{1,100}?) use (?P<end>.+)",
    )
]
_FRAME = re.compile(
    r"(?<![`.:])\b(?:show|find|list|give|code|function|method|body|defined|(?:want|need) to \w+"
    r"(?: an? (?:parameter|argument))?|add(?:ing)? an? (?:parameter|argument))\b(?![`(])",
    re.I,
)


@dataclass(frozen=True)
class Term:
    stem: str
    weight: float = 1.0
    abbreviations: tuple[str, ...] = ()  # code says `config` and `auth`
    is_compound: bool = False


@dataclass(frozen=True)
class ReadTask:
    intent: Intent
    terms: tuple[Term, ...]
    identifiers: tuple[bytes, ...]  # words that are written as code
    is_identifier: bool  # the task is one word, so probably a name
    roles: tuple[Role, ...]  # kinds of file, besides source, that it asks for
    paths: tuple[str, ...]  # files that it names, in full or by the end of their paths


def route_ends(task: str) -> tuple[str, str] | None:
    """The words for the start and for the end, if the task asks how one leads to the other."""
    task = task[:LONGEST_TASK]
    found = next(filter(None, (wording.search(task) for wording in _ROUTE_WORDINGS)), None)
    return _ends(found, task) if found else None


def use_ends(task: str) -> tuple[str, str] | None:
    """The words for a user and for what it uses, if the task asks how the one uses the other."""
    task = task[:LONGEST_TASK]
    found = next(filter(None, (wording.search(task) for wording in _USE_WORDINGS)), None)
    return _ends(found, task) if found else None


def _ends(found: re.Match[str], task: str) -> tuple[str, str]:
    """A file that is named outside both ends holds for both."""
    outside = task.replace(found["start"], " ").replace(found["end"], " ")
    paths = " ".join(filter(language_of, _PATH.findall(outside)))
    start, end = (f"{_FRAME.sub(' ', found[side])} {paths}" for side in ("start", "end"))
    return start, end


def read_question(task: str) -> ReadTask:
    task = task[:LONGEST_TASK]
    paths = tuple(written for written in _PATH.findall(task) if language_of(written))
    for path in paths:
        # A bare name such as `Node.js` may be no file at all, so it stays as a word.
        rest = task.replace(path, "" if "/" in path else path.partition(".")[0].lower())
        task = rest if any(map(str.isalnum, rest)) else task
    intent = next((i for i, form in _INTENT_WORDING.items() if form.search(task)), Intent.TOPIC)
    if intent is not Intent.TOPIC:
        task = _FRAME.sub(" ", _INTENT_WORDING[intent].sub(" ", task))
    raw = task.encode(errors="replace")
    found = words(raw)[:MOST_WORDS]
    content = [w for w in found if w.decode().lower() not in _FUNCTION_WORDS] or found
    terms: dict[str, Term] = {}
    for word in content:
        pieces = parts(word)
        for piece in pieces:
            if piece not in _FUNCTION_WORDS or len(pieces) == 1:
                root = stem(_IRREGULAR_VERBS.get(piece, piece))
                short = {stem(piece[:n]) for n in range(_SHORTEST_ABBREVIATION, len(piece) - 1)}
                terms.setdefault(root, Term(root, abbreviations=tuple(sorted(short - {root}))))
        if len(pieces) > 1:
            root = stem("".join(pieces))
            terms[root] = Term(root, is_compound=True)
    # "thread pool" may be written threadpool, thread_pool or ThreadPool.
    for first, second in pairwise(content):
        root = stem("".join(parts(first) + parts(second)))
        terms.setdefault(root, Term(root, _JOINED_WEIGHT, is_compound=True))
    marked = set(_AFTER_MARK.findall(raw)) | set(_BEFORE_MARK.findall(raw))
    identifiers = [
        word
        for word in content
        if len(content) == 1 or word in marked or len(parts(word)) > 1 or b"_" in word
    ]
    # In `Model.save` the name is `save`, and best of all the one in `Model`.
    for owner, name in _QUALIFIED.findall(raw):
        identifiers = [word for word in identifiers if word != owner] + [owner + b"." + name]
    roles = tuple(role for role, wording in _ROLE_WORDING.items() if wording.search(task))
    return ReadTask(
        intent,
        tuple(terms.values()),
        tuple(dict.fromkeys(identifiers)),
        len(content) == 1,
        roles,
        paths,
    )
