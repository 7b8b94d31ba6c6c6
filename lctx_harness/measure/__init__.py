"""Tokens, the oracle, parity, latency and freshness. Measuring never formats."""
