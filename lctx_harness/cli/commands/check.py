import argparse

from lctx_harness.cli import options


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "check",
        "score servers on awkward files, hard patterns and freshness",
        "lctx-bench check --subject engine --subject lean-ctx",
        _check,
    )
    options.add_subjects(parser)
    options.add_timeout(parser)
    options.add_json(parser)


def _check(args: argparse.Namespace) -> int:
    from lctx_harness.subjects.subject import load_subjects

    subjects = load_subjects(args.subject or ["engine"])

    from lctx_harness.measure.scorecard import score
    from lctx_harness.report.scorecard import render

    record = score(subjects, args.timeout)
    return options.finish(record, render(record), args.json)
