"""200 sampled queries on each real corpus. Run by `make history-full` or `asv run -b full`."""

from lctx_harness.history import classes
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
