"""Runs a command beside the scripted model, in a new network namespace: PORT COMMAND..."""

import fcntl
import socket
import struct
import subprocess
import sys

from script import serve

SET_FLAGS, UP = 0x8914, 0x1

if __name__ == "__main__":
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
    serve(int(sys.argv[1]))
    sys.exit(subprocess.call(sys.argv[2:]))
