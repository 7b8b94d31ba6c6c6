"""From a ranking to places in the code: which passage of a file, and which of its lines."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lctx_engine.compose.question import ReadTask
from lctx_engine.compose.ranking import Scores, rank
from lctx_engine.compose.term_index import TermIndex
from lctx_engine.compose.terms import Field, key
from lctx_engine.files.excerpts import Excerpt, line_start, lines_from, window_start
from lctx_engine.syntax.labels import label
from lctx_engine.syntax.languages import language_of

GLIMPSE_LINES = 8  # enough to tell what a place is about
_NEARLY = 0.7
_SCORED = 200
_SPELLED = 0.5  # from this share of a name on, the question is about that definition
# Against its file's score, when one definition is sought.
_PASSAGE_WEIGHT = 10.0
_DESCRIBED_WEIGHT = 10.0
_FURTHEST_RIVAL = 4.0
_NAMED_BONUS = 3.0  # a definition that is named outright beats any that is described


class Place(NamedTuple):
    passage: int
    path: str
    text: bytes
    start: int
    end: int
    header: int  # the first line of the definition that it belongs to, or -1
    score: float  # its file's
    is_named: bool  # the question holds its name, letter for letter
    is_spelled: bool  # the question holds most words of its name

    @property
    def name(self) -> str:
        """The name of its definition."""
        language = language_of(self.path)
        match = language and language.header.match(b"\n" + self.text[self.header : self.end])
        return match[match.lastindex or 0].decode(errors="replace") if match else ""


class Survey:
    """The places that bear on one question."""

    def __init__(
        self, index: TermIndex, read: Callable[[str], bytes | None], question: ReadTask
    ) -> None:
        self._index, self._read = index, read
        self._ranking = rank(index, question)
        self.file_scores = self._ranking.files
        self._match = self._ranking.passages.copy()
        names = [key(name, Field.EXACT_NAME) for name in question.identifiers]
        self.is_named = False  # whether the question names any definition outright
        for defined in index.postings(names):
            self._match[defined.passages] += _NAMED_BONUS
            self.is_named |= len(defined.passages) > 0
        # The stemmer ends some stems in an `i` that the word does not have.
        self._rarity = [
            ((stem.removesuffix("i") or stem).encode(), rarity)
            for stem, rarity in self._ranking.rarity.items()
        ]

    def places(self, limit: int) -> list[Place]:
        """The best place in each of the best files."""
        index = self._index
        found = []
        for file in _best(self._ranking.files, limit, index.paths.__getitem__):
            first, stop = index.first_passage[file : file + 2]
            if place := self._place(int(first + np.argmax(self._match[first:stop]))):
                found.append(place)
        return found

    def stretches(self, limit: int) -> list[tuple[str, int, int]]:
        """The path and the bytes of the passages whose text matches best."""
        index = self._index
        best = _best(self._ranking.in_text, limit, lambda at: index.paths[index.file[at]])
        return [(index.paths[index.file[x]], int(index.start[x]), int(index.end[x])) for x in best]

    def scores_by_path(self) -> dict[str, float]:
        """Of the files that match best."""
        paths, scores = self._index.paths, self.file_scores
        return {paths[at]: float(scores[at]) for at in _best(scores, _SCORED, paths.__getitem__)}

    def neighbours(self, place: Place, limit: int) -> list[Excerpt]:
        """The first lines of other definitions in a place's file that match nearly as well."""
        index, match = self._index, self._ranking.passages
        file = index.file[place.passage]
        first, stop = index.first_passage[file : file + 2]
        is_close = match[first:stop] >= _NEARLY * match[place.passage]
        close = first + np.flatnonzero(is_close & (self._ranking.spelled[first:stop] >= _SPELLED))
        headers = index.header[close[np.argsort(-match[close], kind="stable")]].tolist()
        others = [header for header in headers if header != place.header][:limit]
        return [Excerpt(place.path, lines_from(place.text, header, 1)) for header in others]

    def fit(self) -> Scores:
        """By passage: how likely its definition is the one that is meant. 0 for no match."""
        fit = _PASSAGE_WEIGHT * self._match + self._ranking.files[self._index.file]
        fit += _DESCRIBED_WEIGHT * self._ranking.described
        return np.where((self._index.header >= 0) & (self._match > 0), fit, 0)

    def definitions(self, limit: int, behind: float = _FURTHEST_RIVAL) -> list[Place]:
        """The definitions that fit best, wherever they are, without those that fit far worse."""
        index, fit = self._index, self.fit()
        best = _best(fit, limit, lambda passage: index.paths[index.file[passage]])
        places = (self._place(at) for at in best if fit[at] >= fit[best[0]] - behind)
        distinct: dict[tuple[str, int], Place] = {}
        for place in filter(None, places):
            distinct.setdefault((place.path, place.header), place)
        return list(distinct.values())

    def _place(self, passage: int) -> Place | None:
        index = self._index
        path = index.paths[index.file[passage]]
        text = self._read(path)
        start, end, header = (int(at[passage]) for at in (index.start, index.end, index.header))
        if text is None or len(text) < end:
            return None  # it changed this very moment
        score = float(self._ranking.files[index.file[passage]])
        is_named = bool(self._match[passage] >= _NAMED_BONUS)
        is_spelled = bool(self._ranking.spelled[passage] >= _SPELLED)
        return Place(passage, path, text, start, end, header, score, is_named, is_spelled)

    def glimpse(self, place: Place, count: int = GLIMPSE_LINES) -> Excerpt:
        """A definition's first lines if its name is the match, or else the lines that match."""
        start = place.header if place.is_named or place.is_spelled else self._densest(place, count)
        path, text = place.path, place.text
        start = window_start(text, start, count)
        inside = "" if start == place.header else label(path, text, start, text.find(b"\n", start))
        return Excerpt(path, lines_from(text, start, count), inside)

    def _densest(self, place: Place, count: int) -> int:
        """Where the run of lines starts that holds the most, and the rarest, of the terms."""
        passage = place.text[place.start : place.end].lower()
        lines = passage.split(b"\n")
        held = [(stem, rarity) for stem, rarity in self._rarity if stem in passage]
        best, best_score, offset = max(place.start, place.header), 0.0, place.start
        for number, line in enumerate(lines):
            is_header = offset == place.header
            if is_header or any(stem in line for stem, _ in held):
                run = b"\n".join(lines[number : number + count])
                score = sum(rarity for stem, rarity in held if stem in run)
                # A definition's first line says more than any line from its middle.
                score *= 1.5 if is_header else 1
                if score > best_score:
                    best, best_score = offset, score
            offset += len(line) + 1
        return line_start(place.text, best)


def _best(scores: Scores, limit: int, path_of: Callable[[int], str]) -> list[int]:
    """Where the highest positive scores are. Equal ones go by path, whatever the edit history."""
    found = np.flatnonzero(scores > 0)
    rounded = np.round(scores[found], 6)
    if len(found) > limit:
        keep = rounded >= np.partition(rounded, -limit)[-limit]
        found, rounded = found[keep], rounded[keep]
    best = found.tolist()
    order = sorted(zip((-rounded).tolist(), map(path_of, best), best, strict=True))
    return [at for _, _, at in order[:limit]]
