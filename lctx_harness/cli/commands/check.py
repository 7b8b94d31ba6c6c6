"""Score servers on awkward files, hard patterns and freshness."""

import argparse

from lctx_harness.cli import options

EXAMPLE = "lctx-bench check --subject engine --subject lean-ctx"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_subjects(parser)
    options.add_timeout(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    from lctx_harness.subjects.subject import load_subjects

    subjects = load_subjects(args.subject or ["engine"])

    from lctx_harness.measure.scorecard import score
    from lctx_harness.report.scorecard import render

    record = score(subjects, args.timeout)
    return options.finish(record, render(record), args.json)
