import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[3]


class Repo:
    """A real git repository, with a space in its path, and our commands run inside it."""

    def __init__(self, parent):
        self.path = parent / "a repo"
        self.path.mkdir()
        self.env = {
            key: value for key, value in os.environ.items() if not key.startswith(("GIT_", "ASV"))
        } | {"ITERS": "3", "LCTX_MACHINE": "bench", "LCTX_BENCH_CACHE": str(parent / "cache")}
        self.git("init", "--quiet")

    def git(self, *args):
        options = ["user.name=test", "user.email=test@example.com", "commit.gpgSign=false"]
        command = ["git", *(part for option in options for part in ("-c", option)), *args]
        return subprocess.check_output(command, cwd=self.path, text=True, env=self.env).strip()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def copy_from_checkout(self, *names):
        for name in names:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            if (CHECKOUT / name).is_dir():
                skipped = shutil.ignore_patterns("__pycache__")
                shutil.copytree(CHECKOUT / name, self.path / name, ignore=skipped)
            else:
                shutil.copy(CHECKOUT / name, self.path / name)

    def commit(self, message, files=None, tag=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "-m", message)
        if tag:
            self.git("tag", tag)
        return self.git("rev-parse", "HEAD")

    def start(self, module, *args, **env):
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module, *args],
            cwd=self.path,
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, module, *args, code=0, **env):
        child = self.start(module, *args, **env)
        out, err = child.communicate()
        assert child.returncode == code, out + err
        assert "Traceback" not in err
        return out + err

    def lctx(self, *args, **options):
        return self.run("lctx_harness", *args, **options)

    def points(self, benchmark, site=".asv/html"):
        """tag -> the values that the site draws."""
        tags = json.loads((self.path / site / "index.json").read_text())["tags"]
        (graph,) = (self.path / site).glob(f"graphs/arch-*/**/{benchmark}.json")
        drawn = dict(json.loads(graph.read_text()))
        return {tag: drawn[x] for tag, x in tags.items() if drawn.get(x) is not None}


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path)


@pytest.fixture(scope="module")
def module_repo(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("history"))


@pytest.fixture(scope="session")
def store():
    """Write asv's files for one commit. `figures` maps a name to (unit, params, values)."""

    def write(folder, commit, figures, machine="bench", version="1", at=1, cpu="A CPU"):
        described = {"machine": machine, "arch": "x", "cpu": cpu, "num_cpu": "2"}
        suite_file = folder / "benchmarks.json"
        suite = json.loads(suite_file.read_text()) if suite_file.exists() else {"version": 2}
        rows = {}
        for name, (unit, named, values) in figures.items():
            params = [[repr(value) for value in options] for options in named.values()]
            suite[name] = {"name": name, "unit": unit, "version": version, "type": "track"}
            suite[name] |= {"params": params, "param_names": list(named), "code": ""}
            rows[name] = [values, params, version, at]
        results = {"version": 2, "commit_hash": commit, "env_name": "env", "date": 1000}
        results |= {"params": described | {"python": "3"}, "python": "3", "requirements": {}}
        results |= {"result_columns": ["result", "params", "version", "started_at"]}
        (folder / machine).mkdir(parents=True, exist_ok=True)
        suite_file.write_text(json.dumps(suite))
        (folder / machine / "machine.json").write_text(json.dumps(described | {"version": 1}))
        file = folder / machine / f"{commit[:8]}-env.json"
        file.write_text(json.dumps(results | {"results": rows}))

    return write
