"""Has the system keep LibreOffice from the network, and from all files but its own. It needs no privileges.

The profile is not enough: whatever it says, LibreOffice loads some kinds of linked picture and object.
"""

import ctypes
import errno
import os
import platform
import socket
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

WAIVER = "APOSTIL_LIBREOFFICE_UNCONFINED"  # the environment variable that turns the sandbox off

# Programs' libraries and data, fonts, and what the C library needs.
_READABLE = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share", "/usr/local/share/fonts"),
    *("/etc/fonts", "/etc/libreoffice", "/etc/ld.so.cache", "/etc/localtime"),
    *("/var/cache/fontconfig", "/var/lib/libreoffice", "/dev/urandom"),
    *("/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage"),
)
_SOCKET_FOLDERS = ("/tmp", "/var/tmp")  # it does not start without a socket in one of them

# From linux/landlock.h. The calls have the same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_FILE, _MAKE_SOCKET = 1, 2, 4, 8, 32, 512
_ALL_RIGHTS = (1 << 13) - 1  # of Landlock's first version
_PATH_BENEATH = _ASK_VERSION = 1

# From linux/prctl.h, seccomp.h, filter.h and audit.h.
_SET_SECCOMP, _SET_NO_NEW_PRIVILEGES, _FILTER_MODE = 22, 38, 2
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _REFUSE = 0x7FFF0000, 0x50000 | errno.EACCES
_SOCKET_CALL = {"x86_64": 41, "aarch64": 198}.get(platform.machine()) if sys.platform == "linux" else None

_SANDBOX_EXEC = Path("/usr/bin/sandbox-exec")
_MACOS_RULES = """(version 1) (allow default) (deny network-outbound (remote ip)) (deny file-read-data)
(allow file-read-data (literal "/") (subpath (param "PROGRAM")) (subpath (param "HOME")) (subpath "/dev")
 (subpath "/System") (subpath "/Library") (subpath "/usr/lib") (subpath "/usr/share")
 (subpath "/private/var/db"))"""

_libc = ctypes.CDLL(None, use_errno=True)


class Sandbox(NamedTuple):
    """How to start a program inside the sandbox."""

    prefix: list[str]  # of its command
    enter: Callable[[], None]  # for the child process to call first


def is_available() -> bool:
    """Says whether this system can confine a program. Linux needs Landlock for that."""
    if sys.platform == "darwin":
        return _SANDBOX_EXEC.exists()
    return _SOCKET_CALL is not None and _libc.syscall(_CREATE_RULESET, None, 0, _ASK_VERSION) > 0


def is_waived() -> bool:
    return os.environ.get(WAIVER, "").lower() in {"1", "true"}


@contextmanager
def prepared(executable: Path, home: Path) -> Iterator[Sandbox]:
    """Gives a sandbox in which LibreOffice has its own installation, the fonts, and the folder `home`."""
    if is_waived():
        yield Sandbox([], lambda: None)
    elif sys.platform == "darwin":
        folders = ["-D", f"PROGRAM={executable.parents[1]}", "-D", f"HOME={home}"]
        yield Sandbox([str(_SANDBOX_EXEC), "-p", _MACOS_RULES, *folders], lambda: None)
    else:
        ruleset = _ruleset(executable, home)
        try:
            yield Sandbox([], partial(_enter, ruleset))
        finally:
            os.close(ruleset)


def _enter(ruleset: int) -> None:
    assert _SOCKET_CALL is not None
    _checked(_libc.prctl(_SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0))
    _refuse_network_sockets(_SOCKET_CALL)
    _checked(_libc.syscall(_RESTRICT_SELF, ruleset, 0))


def _ruleset(executable: Path, home: Path) -> int:
    """Returns the descriptor of Landlock's rules."""
    rights = {
        **dict.fromkeys((*_READABLE, str(executable.parents[1])), _EXECUTE | _READ_FILE | _READ_DIR),
        **dict.fromkeys(_SOCKET_FOLDERS, _MAKE_SOCKET | _REMOVE_FILE),
        os.devnull: _READ_FILE | _WRITE_FILE,
        str(home): _ALL_RIGHTS & ~_EXECUTE,
    }
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, struct.pack("=Q", _ALL_RIGHTS), 8, 0))
    for path, allowed in rights.items():
        with suppress(FileNotFoundError, PermissionError):
            descriptor = os.open(path, os.O_PATH)
            rule = struct.pack("=Qi", allowed if Path(path).is_dir() else allowed & ~_READ_DIR, descriptor)
            _libc.syscall(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)  # a rule that fails allows nothing
            os.close(descriptor)
    return ruleset


def _refuse_network_sockets(socket_call: int) -> None:
    """Makes `socket()` fail for all but local sockets, which also stops the look-up of names."""
    steps = [  # what to do, how many steps to skip if true and if false, and the operand
        (_LOAD, 0, 0, 0),  # the call's number
        (_JUMP_IF_EQUAL, 0, 3, socket_call),
        (_LOAD, 0, 0, 16),  # its first argument
        (_JUMP_IF_EQUAL, 1, 0, socket.AF_UNIX),
        (_RETURN, 0, 0, _REFUSE),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    _checked(_libc.prctl(_SET_SECCOMP, _FILTER_MODE, struct.pack("HP", len(steps), ctypes.addressof(code))))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), "LibreOffice's sandbox cannot be set up")
    return result
