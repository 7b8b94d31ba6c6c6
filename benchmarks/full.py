"""What is too slow for the default history. Run by `make history-full` or `asv run -b full`.

A `Sampled` class asks 200 queries: 25 of each of eight classes.
"""

from lctx_harness.history import classes, in_process
from lctx_harness.records import Record


class Django(classes.Sampled):
    corpus = "django"

    def setup_cache(self) -> Record:
        return self.measure()


class Ruff(classes.Sampled):
    corpus = "ruff"

    def setup_cache(self) -> Record:
        return self.measure()


class React(classes.Sampled):
    corpus = "react"

    def setup_cache(self) -> Record:
        return self.measure()


class InProcessSynthetic6000(in_process.InProcess):
    corpus = "synthetic-6000"
