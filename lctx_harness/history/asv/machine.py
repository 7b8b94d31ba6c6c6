"""A name for this kind of machine, which needs no prompt and gives no host name away."""

import os
import platform
import re
from pathlib import Path
from typing import Any

from asv import util
from asv.commands.compare import Compare
from asv.machine import Machine, MachineCollection

from lctx_harness.history.asv import patches

_NOISE = re.compile(r"\((r|tm)\)|\b(cpu|processor)\b")


def describe() -> dict[str, str]:
    """Machines with one CPU model and as many cores share a series, since points are anchored.

    asv starts a new series when any field changes, so the kernel and the memory are left out.
    """
    hardware = {
        "os": platform.system(),
        "arch": platform.machine(),
        "cpu": util.get_cpu_info(),
        "num_cpu": str(os.cpu_count()),
    }
    model = _NOISE.sub("", "{os} {arch} {cpu} {num_cpu}c".format(**hardware).lower())
    name = os.environ.get("LCTX_MACHINE") or "-".join(re.findall(r"[\w.]+", model))
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise util.UserError(f"LCTX_MACHINE is {name!r}. Use letters, digits, '.', '-' and '_'.")
    return {"machine": name, **hardware}


def register() -> None:
    """Make this asv's default machine, and keep it out of the user's ~/.asv-machine.json."""
    ours = describe()

    def load_ours(load: Any, name: str, _path: str | None = None) -> object:
        return dict(ours) if name == ours["machine"] else load(name, _path)

    def save_others(save: Any, name: str, details: object, _path: str | None = None) -> None:
        if name != ours["machine"]:
            save(name, details, _path)

    def compare_ours(run: Any, conf: Any, *args: Any, machine: Any = None, **options: Any) -> Any:
        if machine is None and Path(conf.results_dir, ours["machine"]).is_dir():
            machine = ours["machine"]
        return run(conf, *args, machine=machine, **options)

    patches.wrap(Compare, "run", compare_ours)
    Machine.hardcoded_machine_name = ours["machine"]
    patches.wrap(MachineCollection, "load", load_ours)
    patches.wrap(MachineCollection, "save", save_others)
