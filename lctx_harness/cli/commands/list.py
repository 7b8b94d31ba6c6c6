"""Name the built-in subjects, corpora and tasks."""

import argparse

from lctx_harness.cli import options

_KINDS = ("subjects", "corpora", "tasks")
EXAMPLE = "lctx-bench list corpora"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", choices=_KINDS, help="default: all three")


def run(args: argparse.Namespace) -> int:
    from lctx_harness.agent.tasks import files
    from lctx_harness.corpora.catalogue import entries
    from lctx_harness.report.markdown import table
    from lctx_harness.subjects.subject import built_in_names, load_subjects

    subjects = [[each.name, each.version, each.about] for each in load_subjects(built_in_names())]
    corpora = [["synthetic-N", "N generated Rust-like files; the method uses 2000 and 6000"]]
    corpora += [[name, entry.about] for name, entry in entries().items()]
    questions = [
        [file.stem, task.id, task.corpus, task.question]
        for file in sorted(files.BUILT_IN.glob("*.toml"))
        for task in files.load_tasks(file.stem).tasks
    ]
    tables = {
        "subjects": table(["--subject", "version", "about"], subjects),
        "corpora": table(["--corpus", "about"], corpora),
        "tasks": table(["--tasks", "--task", "corpus", "question"], questions),
    }
    options.show(tables[args.kind] if args.kind else "\n\n".join(tables.values()))
    return 0
