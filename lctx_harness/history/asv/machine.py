"""A name for this machine that needs no prompt and gives no host name away."""

import contextlib
import hashlib
import os
import platform
import re
from pathlib import Path
from typing import Any

import psutil
from asv import util
from asv.machine import Machine, MachineCollection

from lctx_harness.history.asv import patches


def _identity() -> list[str]:
    files = ["/etc/machine-id"]
    if os.environ.get("CI"):
        # Hosted runners are clones of one image, down to the host name. Only the boot differs.
        files.append("/proc/sys/kernel/random/boot_id")
    parts = [platform.node()]
    for file in files:
        with contextlib.suppress(OSError):
            parts.append(Path(file).read_text())
    return parts


def describe() -> dict[str, str]:
    """asv starts a new series when any field changes, so the kernel's version is left out."""
    hardware = {
        "os": platform.system(),
        "arch": platform.machine(),
        "cpu": util.get_cpu_info(),
        "num_cpu": str(os.cpu_count()),
        "ram": f"{round(psutil.virtual_memory().total / 2**30)}GB",
    }
    digest = hashlib.sha256(repr([hardware, _identity()]).encode()).hexdigest()[:6]
    name = os.environ.get("LCTX_MACHINE") or f"{hardware['arch']}-{digest}"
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

    Machine.hardcoded_machine_name = ours["machine"]
    patches.wrap(MachineCollection, "load", load_ours)
    patches.wrap(MachineCollection, "save", save_others)
