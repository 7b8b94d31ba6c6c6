"""Measure search latency and reply tokens, on the walk and the index."""

import argparse

from lctx_harness.cli import options

EXAMPLE = "lctx-bench run --subject engine --subject lean-ctx --corpus django --json run.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_subjects(parser)
    options.add_workload(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    from lctx_harness.subjects.subject import load_subjects

    subjects = load_subjects(args.subject or ["engine"])
    workload, settings = options.workload_of(args), options.settings_of(args)

    from lctx_harness.measure.latency import measure_workload
    from lctx_harness.report.latency import render

    record = measure_workload(subjects, workload, settings)
    return options.finish(record, render(record), args.json)
