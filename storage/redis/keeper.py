"""Runs a command until nobody holds a shared lock on a file, however the holders end.

Started as a script, so it imports nothing of Apostil: `redis_keeper.py USERS_LOCK KEEPER_LOCK COMMAND…`.
"""

import fcntl
import os
import subprocess
import sys
import threading

ALREADY_KEPT = 75


def main(users_lock: str, keeper_lock: str, *command: str) -> int:
    keeper = os.open(keeper_lock, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(keeper, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return ALREADY_KEPT
    # Redis inherits the lock, so that no second one opens its files even if this process is killed.
    server = subprocess.Popen(command, pass_fds=[keeper])

    def stop_when_unused() -> None:
        fcntl.flock(os.open(users_lock, os.O_RDWR), fcntl.LOCK_EX)
        server.terminate()

    threading.Thread(target=stop_when_unused, daemon=True).start()
    return server.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
