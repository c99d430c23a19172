"""Runs a program on a terminal and types into it. `client.converse` starts it.

The first argument is a JSON list of pairs: a text to wait for, and the keys to press then.
"""

import fcntl
import json
import os
import pty
import re
import select
import struct
import sys
import termios
import time

ESCAPES = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)|\s")
PATIENCE_SECONDS = 20
SETTLING_SECONDS = 0.6  # A dialog ignores keys that come as it opens.


def read(terminal, seconds):
    shown = b""
    deadline = time.monotonic() + seconds
    while select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0]:
        shown += os.read(terminal, 65536)
    return shown


def wait_for(terminal, text):
    """Spaces do not count, because the client moves the cursor in their place."""
    wanted = "".join(text.split()).encode()
    deadline = time.monotonic() + PATIENCE_SECONDS
    shown = b""
    while wanted not in ESCAPES.sub(b"", shown):
        if time.monotonic() > deadline:
            sys.exit(f"{text!r} was never shown: {ESCAPES.sub(b'', shown).decode()[-3000:]}")
        shown += read(terminal, 0.05)
    shown += read(terminal, SETTLING_SECONDS)
    print(ESCAPES.sub(b"", shown).decode(errors="replace"))


def press(terminal, keys):
    """Enter goes apart, or it would be taken for part of a paste."""
    os.write(terminal, keys.removesuffix("\r").encode())
    if keys.endswith("\r"):
        read(terminal, SETTLING_SECONDS)
        os.write(terminal, b"\r")


child, leader = pty.fork()
if not child:
    os.execv(sys.argv[2], sys.argv[2:])
fcntl.ioctl(leader, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
for awaited, typed in json.loads(sys.argv[1]):
    wait_for(leader, awaited)
    press(leader, typed)
