"""Latency and reply tokens of resident servers that take turns on the same queries."""

import gc
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from lctx_harness import interrupts
from lctx_harness.corpora.corpus import Corpus, Query
from lctx_harness.corpora.lookup import Lookup
from lctx_harness.errors import SubjectFailure, Unavailable
from lctx_harness.measure import answer_cache
from lctx_harness.measure.oracle import Hit, expected_hits
from lctx_harness.measure.parity import IN_MOST_LINES
from lctx_harness.measure.schedule import over_corpora
from lctx_harness.measure.tokens import count_tokens, schema_tokens
from lctx_harness.measure.trial import Trial, check_parity
from lctx_harness.measure.turns import take_turns
from lctx_harness.measure.workload import METHOD_VERSION, Settings, Workload
from lctx_harness.records import Record
from lctx_harness.records.provenance import provenance
from lctx_harness.records.rows import Row, RunRow, ServerRow, Status
from lctx_harness.subjects.install import installed
from lctx_harness.subjects.resident import Resident
from lctx_harness.subjects.subject import Subject
from lctx_harness.terminal import Progress


@dataclass
class Side:
    """One path of one subject, with a trial for each query."""

    resident: Resident
    trials: list[Trial]

    @property
    def path(self) -> str:
        if self.resident.walk:
            return "walk"
        served_by_walk = any("walk" in trial.served_by for trial in self.trials)
        return "index" if self.resident.subject.walk and not served_by_walk else "default"

    @property
    def live(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.failure is None]

    def forget_earlier_processes(self, corpus: Corpus) -> None:
        """The next one finds no stored index, so its build is a build."""
        self.resident.forget()
        corpus.remove_additions(self.resident.root)

    def process_figures(self, corpus: str) -> ServerRow:
        session = self.resident.session()
        builds_nothing = self.path == "default" and session.subject.walk
        return ServerRow(
            subject=session.subject.name,
            corpus=corpus,
            path=self.path,
            startup_ms=session.startup_ms,
            build_ms=None if builds_nothing else session.build_ms,
            peak_memory_mb=session.process.peak_memory_mb(),
        )


def measure_workload(subjects: Sequence[Subject], workload: Workload, settings: Settings) -> Record:
    def skipped(corpus: str, reason: str) -> list[Row]:
        labels = workload.labels
        return [
            row for each in subjects for row in _unmeasured(each, corpus, labels, "skipped", reason)
        ]

    def add(corpus: Corpus) -> None:
        measure(subjects, corpus, workload.queries_for(corpus), settings, record)

    record = _new_record(settings, {})
    return over_corpora(record, workload.corpora, add, skipped)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Hit sets are millions of small tuples, which the collector would scan again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@rare_collections()
def measure(
    subjects: Sequence[Subject],
    corpus: Corpus,
    queries: Sequence[Query],
    settings: Settings,
    record: Record | None = None,
) -> Record:
    """A row for each subject, path and query, and a `servers` entry for each process.

    Parity has processes of its own: its huge replies would count as the server's peak memory,
    and its calls would use up the first call of each query.
    """
    record = record or _new_record(settings, {corpus.name: corpus.digest})
    expected = expected_hits(corpus, [lookup for query in queries for lookup in query.lookups])
    progress = Progress(corpus.name, len(subjects) + 1 + len(queries))
    with ExitStack() as stack:
        sides: list[Side] = []
        for subject in subjects:
            progress.step(f"checking the answers of {subject.name}")
            try:
                subject = installed(subject)
            except Unavailable as missing:
                labels = [query.name for query in queries]
                record.rows += _unmeasured(subject, corpus.name, labels, "failed", str(missing))
                continue
            root = stack.enter_context(corpus.copy())
            sides += checked_sides(subject, root, corpus, queries, expected, settings)
        progress.step("starting the servers")
        for side in sides:  # one at a time: none is timed while another builds its index
            stack.enter_context(side.resident)
            for trial in side.live:
                with trial.catching():
                    side.resident.session()
        timed = 0
        try:
            for number, query in enumerate(queries):
                progress.step(f"timing {query.name}")
                take_turns([side.trials[number] for side in sides], query, settings.iters)
                timed += 1
            for side in sides:
                record.servers += finish_side(side, corpus, expected, settings)
        finally:  # Ctrl-C keeps the finished queries
            with interrupts.held():
                record.rows += [
                    trial.row(corpus.name, side.path)
                    for side in sides
                    for number, trial in enumerate(side.trials)
                    if number < timed or trial.failure
                ]
    return record


def _new_record(settings: Settings, corpora: Mapping[str, str]) -> Record:
    described = {**asdict(settings), "method": METHOD_VERSION}
    return Record("run", provenance=provenance(described, corpora))


def _unmeasured(
    subject: Subject, corpus: str, queries: Sequence[str], status: Status, reason: str
) -> list[Row]:
    paths = ("index", "walk") if subject.walk else ("default",)
    return [
        RunRow(
            subject=subject.name,
            corpus=corpus,
            query=query,
            path=path,
            status=status,
            reason=reason,
        )
        for path in paths
        for query in queries
    ]


def checked_sides(
    subject: Subject,
    root: Path,
    corpus: Corpus,
    queries: Sequence[Query],
    expected: Mapping[Lookup, Set[Hit]],
    settings: Settings,
) -> list[Side]:
    """The subject's paths with their parity checked, and their timed servers not yet started."""
    walks = (False, True) if subject.walk and settings.walk else (False,)
    # An agent's calls want more lines than a server may give until its cap is lifted.
    uncapped = any(lookup.limit for query in queries for lookup in query.lookups)
    residents = [Resident(subject, root, settings.timeout, walk, uncapped) for walk in walks]
    sides = [Side(each, [Trial(each, query, settings) for query in queries]) for each in residents]
    with ExitStack() as stack:
        # A copy of their own: an index or a cache that they store would warm the timed servers.
        own_root = stack.enter_context(corpus.copy())
        checkers = [
            stack.enter_context(Resident(subject, own_root, settings.timeout, walk, parity=True))
            for walk in walks
        ]
        for trials in zip(*(side.trials for side in sides), strict=True):
            check_parity(list(zip(trials, checkers, strict=True)), corpus, expected)
    return sides


def finish_side(
    side: Side, corpus: Corpus, expected: Mapping[Lookup, Set[Hit]], settings: Settings
) -> list[ServerRow]:
    """Probe for an answer cache, last because it edits, and describe the process."""
    if not side.live:
        return []
    asked = (each for trial in side.live for each in trial.query.lookups)
    found = (each.pattern for each in asked if expected[each] and each.pattern and not each.alias)
    pattern = next(found, IN_MOST_LINES)
    try:
        session = side.resident.session()
        server = side.process_figures(corpus.name)
        server.answer_cache = answer_cache.probe(session, pattern, settings.max_results)
    except SubjectFailure as failure:
        for trial in side.live:
            trial.failure = str(failure)
        return []
    server.version, server.server = session.subject.version or None, session.server_version
    server.tools, server.schema_tokens = len(session.tools), schema_tokens(session.tools)
    server.instruction_tokens = count_tokens(session.instructions)
    server.notes = [*session.subject.notes, *session.notices]
    return [server]
