"""What this machine allows: how much memory the index may take, and whether inotify can work."""

import contextlib
import os
import re

# Other machines write to these, and the kernel here never hears of it.
_REMOTE = re.compile(r"nfs4?|cifs|smb3|9p|virtiofs|vboxsf|ceph|afs|lustre|fakeowner|fuse(\..+)?")
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def text_budget() -> int:
    """The most text that the index holds: a third of the memory, or of the container's."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for path in _CGROUP_LIMITS:
        with contextlib.suppress(OSError, ValueError), open(path) as limit:
            memory = min(memory, int(limit.read()))
    return memory // 3


def has_remote_files(root: str, mount_table: str = "/proc/self/mounts") -> bool:
    """Whether the folder `root`, which ends with a slash, lies on or holds a network mount."""
    kinds = {}
    with contextlib.suppress(OSError), open(mount_table, errors="surrogateescape") as mounts:
        for mount in mounts:
            _, escaped, kind, *_ = mount.split(" ")
            folder = re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), escaped)
            kinds[os.path.join(folder, "")] = kind
    holder = max(filter(root.startswith, kinds), key=len, default=root)
    return any(
        _REMOTE.fullmatch(kind) and (folder == holder or folder.startswith(root))
        for folder, kind in kinds.items()
    )
