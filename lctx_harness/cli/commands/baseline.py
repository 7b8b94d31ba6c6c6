import argparse

from lctx_harness.cli import options


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "baseline",
        "measure phase 0 on the built-in tasks, and write the frozen baseline in results/",
        "lctx-bench baseline --overwrite",
        _baseline,
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the one that is there")


def _baseline(args: argparse.Namespace) -> int:
    from lctx_harness.history.baseline import PAGE, RECORD, freeze
    from lctx_harness.report.evaluation import render
    from lctx_harness.terminal import note

    options.show(render(freeze(args.overwrite)))
    note(f"Wrote {PAGE} and {RECORD}.")
    return 0
