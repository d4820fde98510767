"""A network namespace with only loopback, so that no client can reach its vendor."""

import fcntl
import os
import socket
import struct

SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1


def isolated(command: list[str]) -> list[str]:
    as_root = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    return ["unshare", *as_root, "--net", *command]


def bring_up_loopback() -> None:
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
