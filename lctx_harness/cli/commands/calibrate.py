"""Measure the gate's false alarms and detections on this machine."""

import argparse
from pathlib import Path

from lctx_harness.cli import options

EXAMPLE = "lctx-bench calibrate --trials 8 --json calibration.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--subject",
        default="engine",
        metavar="S",
        help="a built-in name, NAME@VERSION or a TOML file (default: engine)",
    )
    parser.add_argument(
        "--trials",
        type=options.count,
        default=40,
        metavar="N",
        help="N with identical sides when idle, and N under load; N/2 with a slowdown; "
        "N/8 each with one more token and one lost hit (default: 40)",
    )
    parser.add_argument(
        "--asv", action="store_true", help="have `asv continuous` judge, instead of the gate"
    )
    parser.add_argument("--config", type=Path, metavar="FILE", help="as for `gate`")
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    from lctx_harness.gate.calibration.continuous import asv_judge
    from lctx_harness.gate.calibration.trials import calibrate, gate_judge
    from lctx_harness.records.rows import TrialRow
    from lctx_harness.report.calibration import render
    from lctx_harness.subjects.install import installed
    from lctx_harness.subjects.subject import load_subject
    from lctx_harness.verdict.calibration import rates
    from lctx_harness.verdict.policy import load_policy

    policy = load_policy(args.config, Path.cwd())
    subject = installed(load_subject(args.subject))
    if args.asv:
        with asv_judge() as judge:
            record = calibrate(subject, args.trials, policy, judge, "asv continuous")
    else:
        record = calibrate(subject, args.trials, policy, gate_judge(policy), "the gate")
    failed = options.finish(record, render(record), args.json)
    return failed or int(
        not args.asv and not all(rate.met for rate in rates(record.rows_of(TrialRow)))
    )
