"""What a command shows on a terminal of 76 columns."""

import fcntl
import os
import pty
import struct
import subprocess
import termios


def on_terminal(command, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 76, 0, 0))
    with subprocess.Popen(command, stdout=theirs, env={"TERM": "xterm", **env}):
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 1 << 16):
                shown += chunk
        except OSError:  # How Linux says that the other end is closed.
            os.close(ours)
    return shown.decode()
