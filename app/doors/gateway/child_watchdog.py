"""Runs a command, and kills its process group when the command or our parent ends, however that is.

It is started as a script in a session of its own, so it imports nothing of Apostil: `child_watchdog.py PARENT
COMMAND…`.
"""

import os
import signal
import subprocess
import sys
import threading
import time


def main(parent: str, *command: str) -> None:
    server = subprocess.Popen(command)

    def watch_parent() -> None:
        while os.getppid() == int(parent):
            time.sleep(0.5)
        server.kill()

    threading.Thread(target=watch_parent, daemon=True).start()
    server.wait()
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(*sys.argv[1:])
