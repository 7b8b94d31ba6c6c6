"""Reads a task in words: the terms to look for, and the identifiers that it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from lctx_engine.compose.english import FUNCTION_WORDS, is_talk
from lctx_engine.compose.roles import Role
from lctx_engine.compose.terms import parts, stem, words
from lctx_engine.syntax.languages import language_of

# The rest of a longer task is not read.
LONGEST_TASK = 2000
MOST_WORDS = 100
_SHORTEST_ABBREVIATION = 3
_JOINED_WEIGHT = 0.5
_TALK_WEIGHT = 0.3
_AFTER_MARK = re.compile(rb"(?:`|\.|::)(\w+)")
_QUALIFIED = re.compile(rb"\b(\w++)(?:\.|::)(?=(\w+))")
_BEFORE_MARK = re.compile(rb"\b(\w++)(?:\(|`|\.\w|::)")
_PATH = re.compile(r"(?<![\w./-])(?:\./)?([\w-][\w./-]{0,300}\w)")
_ROLE_WORDING = {
    Role.TEST: re.compile(r"\b(?:tests|tested|test (?:for|of|that|case)|test_\w+)\b", re.I),
    Role.ASIDE: re.compile(r"\b(?:examples? (?:of|for)|benchmarks?|vendored)\b", re.I),
    Role.PROSE: re.compile(r"\b(?:docs|document(?:ation|ed)|readme|changelog)\b", re.I),
}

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


# Words that ask for more than the definition, wherever they stand.
_OF_USES = frozenset(
    """callers callsites sites usages uses references depend depends relies invoked invokes
    invocations rename renaming""".split()  # noqa: SIM905
)
_WHO_CALLS = re.compile(r"\b(?:who|what|which \w+) calls\b|\bcalled\W*$|\bused\b(?! to\b)", re.I)
_IN_SENTENCE = re.compile(r"[\w,] \Z")
_OF_ONE = re.compile(r"(?i)\b(?:function|method|(?:its|the) body|(?:body|definition) of)\b")
_OF_TESTS = re.compile(r"(?i)\b(?:py)?test(?:s|ed|ing)?\b")
_WRITTEN_NAME = re.compile(r"(?<![\w$])((?>[\w$]++(?:\.|::|#)(?=[#~]?[\w$]))*+)([#~]?[\w$]++)")
_ROUTE_WORDINGS = [
    re.compile(wording, re.I | re.S)
    for wording in (
        r"\b(?:trace|follow|route|path|chain|calls|flow|gets?|go(?:es)?)\b.{0,60}?\bfrom\b"
        r"(?P<start>.{1,300}?)\b(?:(?:in)?to|until)\b(?P<end>.+)",
        r"\b(?:how|trace)\b(?P<start>.{1,300}?)\b(?:reach(?:es)?|leads? to"
        r"|ends? up (?:in|at|calling))\b(?P<end>.+)",
        r"^(?P<start>.{1,300}?)(?:->|→)(?P<end>.+)",
        r"^\s*trace\b(?P<start>.{1,300}?)\b(?:in)?to\b(?P<end>.+)",
    )
]


@dataclass(frozen=True)
class Term:
    stem: str
    weight: float = 1.0
    abbreviations: tuple[str, ...] = ()  # code says `config` and `auth`
    is_compound: bool = False


class WrittenName(NamedTuple):
    """A word of the task that may name a definition."""

    name: str
    owners: tuple[str, ...]
    is_code: bool  # it is spelled or marked as no English word is
    is_capital: bool  # in the middle of a sentence
    is_marked: bool  # by quotes or brackets


@dataclass(frozen=True)
class ReadTask:
    names: tuple[WrittenName, ...]
    subject: frozenset[str]  # the stems of its words, less those that any request may have
    is_request: bool  # a sentence, as against bare keywords
    wants_one: bool  # it speaks of a function or a body
    wants_uses: bool
    speaks_of_tests: bool
    terms: tuple[Term, ...]
    identifiers: tuple[bytes, ...]  # words that are written as code
    is_identifier: bool  # the task is one word, so probably a name
    roles: tuple[Role, ...]  # kinds of file, besides source, that it asks for
    paths: tuple[str, ...]  # files that it names, in full or by the end of their paths

    def names_file(self, path: str) -> bool:
        return any(f"/{path}".endswith(f"/{named}") for named in self.paths)


def route_ends(task: str) -> tuple[str, str] | None:
    """The words for the start and for the end, if the task asks how one leads to the other."""
    task = task[:LONGEST_TASK]
    found = next(filter(None, (wording.search(task) for wording in _ROUTE_WORDINGS)), None)
    return _ends(found, task) if found else None


def _ends(found: re.Match[str], task: str) -> tuple[str, str]:
    """A file that is named outside both ends holds for both."""
    outside = task.replace(found["start"], " ").replace(found["end"], " ")
    paths = " ".join(filter(language_of, _PATH.findall(outside)))
    start, end = (f"{found[side]} {paths}" for side in ("start", "end"))
    return start, end


def read_question(task: str) -> ReadTask:
    task = task[:LONGEST_TASK]
    paths = tuple(written for written in _PATH.findall(task) if language_of(written))
    for path in paths:
        # A bare name such as `Node.js` may be no file at all, so it stays as a word.
        rest = task.replace(path, "" if "/" in path else path.partition(".")[0].lower())
        task = rest if any(map(str.isalnum, rest)) else task
    raw = task.encode(errors="replace")
    found = words(raw)[:MOST_WORDS]
    content = [w for w in found if w.decode().lower() not in FUNCTION_WORDS] or found
    subject = [word for word in content if not is_talk(word.decode())]
    terms: dict[str, Term] = {}
    for word in content:
        pieces = parts(word)
        weight = _TALK_WEIGHT if subject and word not in subject else 1.0
        for piece in pieces:
            if piece not in FUNCTION_WORDS or len(pieces) == 1:
                root = stem(_IRREGULAR_VERBS.get(piece, piece))
                short = {stem(piece[:n]) for n in range(_SHORTEST_ABBREVIATION, len(piece) - 1)}
                terms.setdefault(
                    root, Term(root, weight, abbreviations=tuple(sorted(short - {root})))
                )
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
        tuple(dict.fromkeys(_written_names(task))),
        frozenset(stem(piece) for word in subject for piece in parts(word)),
        any(is_talk(word.decode()) and word not in (b"and", b"or") for word in found),
        bool(_OF_ONE.search(task)),
        bool(_WHO_CALLS.search(task)) or any(word.decode().lower() in _OF_USES for word in found),
        bool(_OF_TESTS.search(task)),
        tuple(terms.values()),
        tuple(dict.fromkeys(identifiers)),
        len(content) == 1,
        roles,
        paths,
    )


def _written_names(task: str) -> Iterator[WrittenName]:
    for found in islice(_WRITTEN_NAME.finditer(task), MOST_WORDS):
        owners, name = tuple(filter(None, re.split(r"\.|::|#", found[1]))), found[2]
        before, after = task[: found.start()][-1:], task[found.end() :][:2]
        if after in ("?`", "!`", "?(", "!("):  # as in Ruby
            name, after = name + after[0], after[1]
        is_marked = after[:1] == "(" or (before in ("`", '"', "'") and after[:1] == before)
        is_spelled = len(parts(name.encode(errors="replace"))) > 1 or not name.isalpha()
        is_capital = (
            len(name) > 2
            and name.istitle()
            and bool(_IN_SENTENCE.search(task, max(found.start() - 2, 0), found.start()))
        )
        if not name.isdigit():
            yield WrittenName(
                name, owners, is_marked or is_spelled or bool(owners), is_capital, is_marked
            )
