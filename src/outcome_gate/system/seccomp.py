"""The seccomp program that keeps confined code from the machine's sockets on Linux."""

import errno
import platform
import socket
import struct
from typing import NamedTuple

from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason


class _Machine(NamedTuple):
    audit_arch: int
    socket_call: int


class _Step(NamedTuple):
    """The kernel's `struct sock_filter`."""

    operation: int
    value: int
    skip_if_so: int = 0
    skip_if_not: int = 0

    def packed(self) -> bytes:
        return struct.pack("HBBI", self.operation, self.skip_if_so, self.skip_if_not, self.value)


_MACHINES = {"x86_64": _Machine(0xC000003E, 41), "aarch64": _Machine(0xC00000B7, 198)}
_IO_URING_SETUP = 425  # It can make sockets without the `socket` call.

_LOAD = 0x20
_IF_EQUAL = 0x15
_RETURN = 0x06

# Offsets in the kernel's `struct seccomp_data`.
_CALL_AT = 0
_ARCH_AT = 4
_FIRST_ARGUMENT_AT = 16

_ALLOW = 0x7FFF0000
_REFUSE = 0x00050000 | errno.EACCES


def socket_filter() -> bytes:
    """A program that allows only the sockets that a network namespace contains.

    A read-only mount does not stop a connection to a unix socket, and those can lie in any folder.
    `socketpair`, which runners use to talk to their workers, is another call and stays allowed.
    """
    machine = _MACHINES.get(platform.machine())
    if not machine:
        raise Unmet(Reason.CANNOT_START, f"there is no socket filter for {platform.machine()}")
    steps = [
        _Step(_LOAD, _ARCH_AT),
        _Step(_IF_EQUAL, machine.audit_arch, skip_if_not=7),  # To refuse.
        _Step(_LOAD, _CALL_AT),
        _Step(_IF_EQUAL, _IO_URING_SETUP, skip_if_so=5),  # To refuse.
        _Step(_IF_EQUAL, machine.socket_call, skip_if_not=5),  # To allow.
        _Step(_LOAD, _FIRST_ARGUMENT_AT),
        _Step(_IF_EQUAL, socket.AF_INET, skip_if_so=3),  # To allow, as do the next two.
        _Step(_IF_EQUAL, socket.AF_INET6, skip_if_so=2),
        _Step(_IF_EQUAL, socket.AF_NETLINK, skip_if_so=1),
        _Step(_RETURN, _REFUSE),
        _Step(_RETURN, _ALLOW),
    ]
    return b"".join(step.packed() for step in steps)
