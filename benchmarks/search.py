"""A resident server over MCP: latency, reply tokens, parity, start-up, build and memory.

Each class needs its own `setup_cache`: asv shares an inherited one among all subclasses.
"""

from lctx_harness.history import classes
from lctx_harness.records import Record


class Synthetic2000(classes.Search):
    corpus = "synthetic-2000"

    def setup_cache(self) -> Record:
        return self.measure()


class Synthetic6000(classes.Search):
    corpus = "synthetic-6000"

    def setup_cache(self) -> Record:
        return self.measure()


class Self(classes.Search):
    corpus = "self"

    def setup_cache(self) -> Record:
        return self.measure()


class DjangoSample(classes.Sampled):
    """A taste of full.Django that is cheap enough for the default history."""

    corpus = "django"
    per_class = 2

    def setup_cache(self) -> Record:
        return self.measure()
