"""The order of a run: corpus by corpus."""

from collections.abc import Callable, Sequence

from lctx_harness.corpora.catalogue import open_corpus
from lctx_harness.corpora.corpus import Corpus
from lctx_harness.errors import Unavailable
from lctx_harness.records import Record
from lctx_harness.records.rows import (
    Row,
)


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
            record.provenance.corpora[corpus.name] = corpus.digest
    except KeyboardInterrupt:
        if not record.rows:
            raise
        record.provenance.interrupted = True
    return record
