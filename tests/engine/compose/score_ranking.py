"""Scores ctx_compose on tasks that name their relevant files, and refits its weights.

    python tests/engine/compose/score_ranking.py TASKS.json...

Each corpus is scored on real replies, with weights fitted to all the other corpora.
"""

import json
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from lctx_engine import Engine
from lctx_engine.compose import ranking
from lctx_engine.compose.question import read_question
from lctx_engine.compose.term_index import TermIndex
from lctx_engine.mcp.replies import format_excerpts
from lctx_harness.corpora.archives import Archive
from lctx_harness.corpora.catalogue import open_archive, open_corpus
from lctx_harness.measure.tokens import count_tokens

SHRINKAGE = 0.03
SHIPPED = ranking.WEIGHTS.copy()


def example(index, task):
    """The signals of the files that match, and where the relevant ones are among them."""
    ranked = ranking.rank(index, read_question(task["query"]))
    files = np.flatnonzero(ranked.files)
    relevant = np.isin(files, [index.file_number(path) for path in task["relevant"]])
    return np.array(ranked.signals).T[files], relevant


def fit(examples):
    def loss(weights):
        surprise = (-log_softmax(signals @ weights)[wanted].sum() for signals, wanted in examples)
        return sum(surprise) + SHRINKAGE * weights @ weights

    return minimize(loss, np.ones(len(SHIPPED)), bounds=[(0, None)] * len(SHIPPED)).x


def score(engine, task, weights):
    """NDCG@10 over the files of the reply, and the reply's tokens."""
    ranking.WEIGHTS = weights
    excerpts = engine.compose(task["query"])
    paths = list(dict.fromkeys(excerpt.path for excerpt in excerpts))[:10]
    gains = 1 / np.log2(np.arange(2, 12))
    gained = sum(gain for gain, path in zip(gains, paths, strict=False) if path in task["relevant"])
    return gained / gains[: len(task["relevant"])].sum(), count_tokens(format_excerpts(excerpts))


def main(files, stack):
    engines, examples, tasks = {}, {}, {}
    for file in files:
        document = json.loads(Path(file).read_text())
        tasks[file] = document["tasks"]
        for name in dict.fromkeys(task["corpus"] for task in tasks[file]):
            archive = document.get("corpora", {}).get(name)
            corpus = open_archive(name, Archive(**archive)) if archive else open_corpus(name)
            engine = engines[name] = stack.enter_context(Engine(stack.enter_context(corpus.copy())))
            index = TermIndex(engine.text)
            index.update(engine.files())
            examples[name] = [example(index, t) for t in tasks[file] if t["corpus"] == name]

    def fit_without(left_out):
        return fit([each for name in examples if name != left_out for each in examples[name]])

    print("corpus: NDCG@10 and tokens when left out, then with the shipped weights")
    for file in files:
        rows = []
        for name in dict.fromkeys(task["corpus"] for task in tasks[file]):
            weights = fit_without(name)
            rows += (
                found := [
                    (*score(engines[name], task, weights), *score(engines[name], task, SHIPPED))
                    for task in tasks[file]
                    if task["corpus"] == name
                ]
            )
            print("  {:10} {:.3f} {:4.0f}   {:.3f} {:4.0f}".format(name, *np.mean(found, 0)))
        print("{:12} {:.3f} {:4.0f}   {:.3f} {:4.0f}".format(Path(file).name, *np.mean(rows, 0)))
    fitted = fit_without(None).round(1).tolist()
    print("fitted to all:", dict(zip(ranking.Signals._fields, fitted, strict=True)))


if __name__ == "__main__":
    with ExitStack() as stack:
        main(sys.argv[1:] or sys.exit(__doc__), stack)
