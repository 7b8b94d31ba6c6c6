"""The asv plugin that every asv.conf.json of ours names. asv calls `setup` after importing it."""

from lctx_harness.history.asv.hooks import setup

__all__ = ["setup"]
