"""Score servers on awkward files, hard patterns and freshness."""

import argparse

from lctx_harness.cli import options

EXAMPLE = "lctx-bench check --subject engine --subject lean-ctx"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_subjects(parser)
    parser.add_argument(
        "--case",
        action="append",
        metavar="NAME",
        help="only this case or group, as the table names it, and the control; repeatable",
    )
    options.add_timeout(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    from lctx_harness.subjects.subject import load_subjects

    subjects = load_subjects(args.subject or ["engine"])

    from lctx_harness.measure.scorecard import score
    from lctx_harness.measure.scorecard_cases import CASES, cases_named
    from lctx_harness.report.scorecard import render

    record = score(subjects, args.timeout, cases_named(args.case) if args.case else CASES)
    return options.finish(record, render(record), args.json)
