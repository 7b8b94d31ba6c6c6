"""Two asv environment types. Both are a virtualenv that is ready in a second, with no network."""

import json
import site
import sys
import sysconfig
from pathlib import Path
from typing import Any

from asv.plugins.virtualenv import Virtualenv

from lctx_harness.history import target


class _BareVirtualenv(Virtualenv):  # type: ignore[misc]
    """A virtualenv of the running Python that holds only what asv's `matrix` asks for."""

    tool_name: str | None = None

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._executable = sys.executable

    def create(self) -> None:
        super().create()
        # Keeps asv's folder out of `git status` without an edit to anyone's .gitignore.
        ignore = Path(self._env_dir).parent / ".gitignore"
        if ignore.parent.name == ".asv" and not ignore.exists():
            ignore.write_text("*\n")

    def _install_requirements(self) -> None:
        self._base_requirements: dict[str, str] = {}
        if self._requirements:
            super()._install_requirements()


class Layered(_BareVirtualenv):
    """For this project: the commit's wheel on top, the running environment's packages below.

    pip finds the pinned requirements already met, and installs on top any that are not.
    The .pth files below are not read, so an editable install of the working tree stays hidden.
    """

    tool_name = "layered"

    def create(self) -> None:
        super().create()
        packages = sysconfig.get_path("purelib", "venv", {"base": self._path})
        below = "".join(f"{folder}\n" for folder in site.getsitepackages())
        Path(packages, "running-environment.pth").write_text(below, encoding="utf-8")


class Server(_BareVirtualenv):
    """For any other server: it is built in an empty virtualenv, and measured from outside.

    The benchmarks run on the Python that runs asv, which has the harness. So the harness is
    never installed by name, and its packages never meet the server's.
    """

    tool_name = "server"

    def __init__(self, conf: Any, *args: Any) -> None:
        super().__init__(conf, *args)
        self._global_env_vars[target.VARIABLE] = json.dumps(getattr(conf, target.KEY, {}))
        self._global_env_vars[target.BUILD_VARIABLE] = json.dumps(conf.build_command)

    def run(self, args: list[str], **kwargs: Any) -> Any:
        return self.run_executable(sys.executable, args, **kwargs)
