"""A clock of the processor time that this process, and all that it starts from now on, use together."""

import ctypes
import os
import platform
import struct

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
_SOFTWARE, _TASK_CLOCK = 1, 1
_INHERIT, _EXCLUDE_KERNEL = 1 << 1, 1 << 5  # the second needs no privilege, and this clock ignores it


def processor_clock():
    """Returns the clock, in seconds. It needs Linux. Unlike `getrusage`, it counts what nobody waits for."""
    event = struct.pack("IIQ24xQ16x", _SOFTWARE, 64, _TASK_CLOCK, _INHERIT | _EXCLUDE_KERNEL)
    counter = ctypes.CDLL(None, use_errno=True).syscall(
        _PERF_EVENT_OPEN[platform.machine()], event, 0, -1, -1, 0
    )
    if counter < 0:
        raise OSError(ctypes.get_errno(), "No counter of processor time; see kernel.perf_event_paranoid")
    return lambda: int.from_bytes(os.read(counter, 8), "little") / 1e9
