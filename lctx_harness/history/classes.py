"""Base classes for asv. A subclass names its corpus and defines its own `setup_cache`.

asv repeats `setup` before every call, which would restart the server. So one resident session
is measured in `setup_cache`, and each `track_` method reads one figure of its record.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lctx_harness.corpora import catalogue, revisions
from lctx_harness.corpora.corpus import Corpus, Query
from lctx_harness.errors import SubjectFailure, Unavailable
from lctx_harness.history import suite
from lctx_harness.history.suite import tracked
from lctx_harness.measure import sampling
from lctx_harness.measure.workload import Settings, Workload
from lctx_harness.records import Record
from lctx_harness.records.rows import RunRow
from lctx_harness.repo import phases
from lctx_harness.storage import cached

# `default` is whatever the commit does by default, so it is the series that steps.
PATHS = ["default", "walk"] if suite.target().described().walk else ["default"]
QUERIES = ["common", "rare", "negative"]
_BY_PATH = {"params": [PATHS], "param_names": ["path"]}
_ALONE: dict[str, list[str]] = {"params": [], "param_names": []}
_FEWEST_FOR_A_CLASS = 10


def corpus_pin(corpus: str) -> str | None:
    """What decides the corpus's files and queries. None while `self` does not exist yet."""
    entry = catalogue.entries().get(corpus)
    if entry is None or entry.phase is None:
        return catalogue.identity(corpus)
    try:
        commit = phases.first_commit(revisions.project_repository(), entry.phase)
    except Unavailable:
        return None
    return f"{catalogue.identity(corpus)} {commit}"


class _Resident:
    corpus: str
    per_class = 0

    @property
    def settings(self) -> Settings:
        return suite.settings()

    @property
    def version(self) -> str:
        return suite.version(
            corpus_pin(self.corpus), self.settings, self.per_class, sampling.VERSION
        )

    def measure(self) -> Record:
        with suite.loading():  # not above: asv forks for each point, so that process stays small
            from lctx_harness.measure.latency import measure

        if corpus_pin(self.corpus) is None:
            return Record("run")
        subject, corpus = suite.subject(), catalogue.open_corpus(self.corpus)
        return measure([subject], corpus, self.queries(corpus), self.settings)

    def queries(self, corpus: Corpus) -> Sequence[Query]:
        return Workload((self.corpus,)).queries_for(corpus)

    def setup(self, record: Record, *_: str) -> None:
        if not record.rows:
            raise NotImplementedError(f"the corpus {self.corpus} does not exist yet")


class Search(_Resident):
    """The method's three queries, each asked many times, on both paths."""

    params = [PATHS, QUERIES]
    param_names = ["path", "query"]

    @tracked("seconds", "p50 latency")
    def track_p50(self, record: Record, path: str, query: str) -> float:
        return _percentile(record, path, query, 50)

    @tracked("seconds", "p95 latency")
    def track_p95(self, record: Record, path: str, query: str) -> float:
        return _percentile(record, path, query, 95)

    @tracked("seconds", "p99 latency (about the maximum)")
    def track_p99(self, record: Record, path: str, query: str) -> float:
        return _percentile(record, path, query, 99)

    @tracked("tokens", "Reply tokens")
    def track_tokens(self, record: Record, path: str, query: str) -> int:
        return sum(row.tokens or 0 for row in _rows(record, path, query))

    @tracked("lines", "Parity misses")
    def track_parity_misses(self, record: Record, path: str, query: str) -> int:
        return sum(row.parity_misses or 0 for row in _rows(record, path, query))

    @tracked("seconds", "Start-up", **_BY_PATH)
    def track_startup(self, record: Record, path: str) -> float:
        return _of_server(record, path, "startup_ms") / 1e3

    @tracked("seconds", "Index build", **_ALONE)
    def track_build(self, record: Record) -> float:
        return _of_server(record, "default", "build_ms") / 1e3

    @tracked("bytes", "Peak memory", **_BY_PATH)
    def track_memory(self, record: Record, path: str) -> float:
        return _of_server(record, path, "peak_memory_mb") * 1e6

    @tracked("tokens", "Schema and instruction tokens", **_ALONE)
    def track_schema_tokens(self, record: Record) -> float:
        fixed = ("schema_tokens", "instruction_tokens")
        return sum(_of_server(record, "default", figure) for figure in fixed)


class Sampled(_Resident):
    """Queries sampled from the corpus, each timed on its first call, on the default path."""

    per_class = 25
    param_names = ["queries"]

    @property
    def params(self) -> list[list[str]]:
        return [["all", *(sampling.CLASSES if self.per_class >= _FEWEST_FOR_A_CLASS else ())]]

    @property
    def settings(self) -> Settings:
        return Settings(iters=1, walk=False, timeout=300)

    def queries(self, corpus: Corpus) -> Sequence[Query]:
        """Drawn once for all commits: on django a draw takes up to 6 s."""

        def draw(folder: Path) -> None:
            drawn = sampling.sample_classes(corpus, self.per_class)
            (folder / "queries.json").write_text(json.dumps({q.name: q.patterns for q in drawn}))

        folder = cached(
            f"corpora/queries-{self.per_class}-{sampling.VERSION}-{corpus.digest[:12]}", draw
        )
        kept = json.loads((folder / "queries.json").read_text())
        return [Query(name, tuple(patterns), first_call=True) for name, patterns in kept.items()]

    @tracked("seconds", "p50 latency, first call")
    def track_p50(self, record: Record, queries: str) -> float:
        return _percentile(record, "default", queries, 50)

    @tracked("seconds", "p95 latency, first call")
    def track_p95(self, record: Record, queries: str) -> float:
        return _percentile(record, "default", queries, 95)

    @tracked("seconds", "p99 latency, first call")
    def track_p99(self, record: Record, queries: str) -> float:
        return _percentile(record, "default", queries, 99)

    @tracked("seconds", "Index build", **_ALONE)
    def track_build(self, record: Record) -> float:
        return _of_server(record, "default", "build_ms") / 1e3

    @tracked("bytes", "Peak memory", **_ALONE)
    def track_memory(self, record: Record) -> float:
        return _of_server(record, "default", "peak_memory_mb") * 1e6


def _rows(record: Record, path: str, query: str) -> list[RunRow]:
    """Raises for a failed row, which asv stores as a failure and never draws."""
    on_path = (row for row in record.rows_of(RunRow) if (row.path == "walk") == (path == "walk"))
    rows = [row for row in on_path if query in ("all", row.query)]
    for row in rows:
        if row.status != "ok":
            raise SubjectFailure(row.reason)
    return rows


def _percentile(record: Record, path: str, query: str, rank: int) -> float:
    samples = [sample for row in _rows(record, path, query) for sample in row.samples_ms or ()]
    return float(np.percentile(samples, rank)) / 1e3 if samples else math.nan


def _of_server(record: Record, path: str, figure: str) -> float:
    """NaN, which asv shows as n/a, where there is no such figure: a walk builds no index."""
    _rows(record, path, "all")  # a process that gave any wrong answer gets no figures
    (server,) = (row for row in record.servers if (row.path == "walk") == (path == "walk"))
    return math.nan if (value := getattr(server, figure)) is None else float(value)
