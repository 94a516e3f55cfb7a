"""Finds LibreOffice, and runs it in a process that dies with this one."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

from apostil.pipelines import limits
from apostil.pipelines.errors import TooLarge
from apostil.pipelines.forks import die_with_parent
from apostil.pipelines.libreoffice import profile, sandbox

MAX_SECONDS = 600  # by the clock: this ends one that waits for ever, which no limit on processor time would
_ON_MACOS = Path("/Applications/LibreOffice.app/Contents/MacOS/soffice")
_RESTART = 81  # the exit status with which it asks to be started again, after it has set up a profile
# It allocates and frees 64 MB again and again as it starts. Keeping that memory more than halves its time.
_MALLOC = "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=134217728:glibc.malloc.trim_threshold=268435456"


def find() -> Path | None:
    """Returns LibreOffice's own executable.

    On Linux, `soffice` is a script that starts a launcher that starts it, so killing that would not do.
    """
    if sys.platform == "darwin":
        executable = _ON_MACOS
    elif script := shutil.which("soffice") or shutil.which("libreoffice"):
        executable = Path(script).resolve().with_name("soffice.bin")
    else:
        return None
    return executable if executable.exists() else None


def run(executable: Path, arguments: list[str], home: Path) -> int:
    """Runs LibreOffice to its end in the folder `home`, and returns its exit status."""
    limits.on_slow_work.get()(limits.SECONDS_PER_CONVERSION)
    command = [str(executable), *profile.create(home / "profile", executable), "--headless", "--norestore"]
    # Nothing of our own environment, which has secrets.
    environment = {"HOME": str(home), "TMPDIR": str(home), "LC_ALL": "C.UTF-8", "GLIBC_TUNABLES": _MALLOC}
    parent = os.getpid()

    def confine() -> None:
        die_with_parent()
        if os.getppid() != parent:
            os._exit(1)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limits.UNPACKED_BYTES, limits.UNPACKED_BYTES))
        confinement.enter()

    def start() -> int:
        return subprocess.call(
            [*confinement.prefix, *command, *arguments],
            cwd=home,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,  # its complaints may quote the document
            preexec_fn=confine,
            timeout=MAX_SECONDS,
        )

    try:
        with sandbox.prepared(executable, home) as confinement:
            return start() if (status := start()) == _RESTART else status
    except subprocess.TimeoutExpired:
        raise TooLarge(
            f"LibreOffice took more than {MAX_SECONDS // 60} minutes on the document. Split it."
        ) from None
