"""What modelled dollars and seconds rest on, as a record stores it."""

from lctx_harness.records.fields import Fields


class Prices(Fields):
    """Dollars for a million tokens."""

    model: str
    source: str
    input: float
    cache_write: float
    cache_write_1h: float
    cache_read: float
    output: float


class CostSettings(Fields):
    prices: Prices
    token_factor: float
    """The provider's count of a text over `o200k_base`'s."""
    fixed_context: int
    """What the client sends before any call, as the provider counts it."""
    cached_share: float
    """How much of that, and of a server's schemas, the first turn finds in the cache."""
    turn_output: int
    """What the model writes beside its calls on each turn, in `o200k_base` tokens."""
    answer_output: int
    turn_seconds: float
