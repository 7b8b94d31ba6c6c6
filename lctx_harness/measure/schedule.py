"""The order of a run: corpus by corpus, and within one the sides in turns."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from lctx_harness.corpora.catalogue import open_corpus
from lctx_harness.corpora.corpus import Corpus
from lctx_harness.errors import Unavailable
from lctx_harness.records import Record, Row

_CALLS_A_TURN = 10

T = TypeVar("T")


def over_corpora(
    record: Record,
    names: Sequence[str],
    measure: Callable[[Corpus], Record],
    skipped: Callable[[str, str], list[Row]],
) -> Record:
    """Add each corpus's rows to `record`. Ctrl-C keeps the finished ones, and marks the record.

    `skipped` gives the rows of a corpus that cannot be had, from its name and the reason.
    """
    corpora = []
    for name in names:
        try:
            corpora.append(open_corpus(name))
        except Unavailable as missing:
            record.rows += skipped(name, str(missing))
    try:
        for corpus in corpora:
            part = measure(corpus)
            record.rows += part.rows
            record.servers += part.servers
            record.provenance["corpora"][corpus.name] = corpus.digest
    except KeyboardInterrupt:
        if not record.rows:
            raise
        record.provenance["interrupted"] = True
    return record


def turns(sides: Sequence[T], calls: list[str]) -> Iterator[tuple[T, list[str]]]:
    """Drift in the machine's speed falls on all sides alike, and none always goes first."""
    for turn, start in enumerate(range(0, len(calls), _CALLS_A_TURN)):
        first = turn % len(sides)
        for side in (*sides[first:], *sides[:first]):
            yield side, calls[start : start + _CALLS_A_TURN]
