"""The base class of the `time_` benchmarks, which import the engine and call it directly."""

import functools
import importlib
from pathlib import Path
from typing import Any

from lctx_harness.corpora.catalogue import open_corpus
from lctx_harness.errors import SubjectFailure
from lctx_harness.history import classes, suite
from lctx_harness.measure.oracle import expected_hits
from lctx_harness.measure.workload import Settings


class InProcess:
    corpus: str
    params = [classes.PATHS, classes.QUERIES]
    param_names = ["path", "query"]
    rounds = 1
    repeat = (3, 15, 0.2)  # fewest samples, most samples, seconds
    warmup_time = 0.01
    sample_time = 0.005

    @property
    def version(self) -> str:
        return suite.version(classes.corpus_pin(self.corpus), Settings.max_results, self.repeat)

    def setup(self, path: str, query: str) -> None:
        self.engine, self.pattern = _checked_engine(self.corpus, path, query)

    @suite.tracked("seconds", "Search, in process")
    def time_search(self, path: str, query: str) -> None:
        self.engine.search(self.pattern, max_results=Settings.max_results)


@functools.cache  # asv repeats `setup` before every sample
def _checked_engine(name: str, path: str, query: str) -> tuple[Any, str]:
    if classes.corpus_pin(name) is None:
        raise NotImplementedError(f"the corpus {name} does not exist yet")
    package = importlib.import_module("lctx_engine")  # the measured commit's, of any phase
    suite.check_engine(Path(package.__path__[0]))
    corpus = open_corpus(name)
    (pattern,) = next(each.patterns for each in corpus.queries if each.name == query)
    engine = package.Engine(corpus.root, index=path == "default")
    engine.wait_ready()
    expected = expected_hits(corpus, [pattern])[pattern]
    for limit in (len(expected) + 1, Settings.max_results):
        found = {(hit.path, hit.line) for hit in engine.search(pattern, max_results=limit).hits}
        due = min(limit, len(expected))
        if not found <= expected or len(found) != due:
            raise SubjectFailure(
                f"parity miss on '{pattern}', in process: {len(found & expected)} right hits "
                f"where {due} were due, and {len(found - expected)} wrong."
            )
    return engine, pattern
