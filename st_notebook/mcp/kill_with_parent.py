"""Runs a command, and ends it and its children when the kernel is gone, however the kernel died.

Usage: python kill_with_parent.py KERNEL_PID COMMAND...
The SDK starts this as a process group's leader.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress


def main(kernel: int, command: list[str]) -> None:
    try:
        child = subprocess.Popen(command)
        while child.poll() is None and os.getppid() == kernel:
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.25)
    except OSError as error:
        print(error, file=sys.stderr, flush=True)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    main(int(sys.argv[1]), sys.argv[2:])
