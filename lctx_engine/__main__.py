"""`python -m lctx_engine [--no-index] ROOT` serves MCP on stdio."""

import argparse
import contextlib
import sys

from lctx_engine.engine import Engine
from lctx_engine.mcp.server import serve
from lctx_engine.results import EngineError


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="lctx-engine", description="Serve code search for one folder over MCP on stdio."
    )
    parser.add_argument("root", help="the folder to search")
    parser.add_argument("--no-index", action="store_true", help="read the files on every search")
    options = parser.parse_args()
    try:
        engine = Engine(options.root, index=not options.no_index)
    except EngineError as error:
        parser.error(str(error))
    with engine, contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
        serve(engine, sys.stdin.fileno(), sys.stdout.fileno())


if __name__ == "__main__":
    main()
