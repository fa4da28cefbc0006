"""Uses "stoker run" on a pseudo-terminal as a person would: hold, shell, pdb, edit and retry."""
import fcntl
import os
import pathlib
import pty
import select
import struct
import sys
import termios
import time


class Terminal:
    def __init__(self, *command):
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.execv(command[0], command)
        self.unread = b""

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def resize(self, rows, columns):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def expect(self, text):
        deadline = time.monotonic() + 90
        while text.encode() not in self.unread:
            if not select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]:
                sys.exit(f"No {text!r} in {self.unread!r}")
            try:
                self.unread += os.read(self.fd, 65536)
            except OSError:
                sys.exit(f"It ended with no {text!r} in {self.unread!r}")
        self.unread = self.unread.partition(text.encode())[2]

    def wait(self):
        try:
            while os.read(self.fd, 65536):
                pass
        except OSError:
            pass
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


OFFER = " stop  > "
stoker = sys.argv[1]
run = Terminal(stoker, "run", "ci.yml")
run.expect('t is held at "Check"')
run.expect(OFFER)
run.resize(31, 101)
run.type("s")
run.expect("(held) ")
run.type('echo "<$COLOUR $OWN ${PWD##*/} $(stty size)>"\n')
run.expect("<blue mine src 31 101>")

run.resize(40, 120)
run.type('until [ "$(stty size)" = "40 120" ]; do sleep 0.1; done; echo "resized $((1 + 1))"\n')
run.expect("resized 2")
run.type("sh -c 'echo busy $((1 + 2)); exec sleep 600'\n")
run.expect("busy 3")
run.type("\x03")
run.expect("(held) ")
run.type('echo "<$?>"\n')
run.expect("<130>")

run.type(r"""python3 -c $'x = 6\nbreakpoint()\nprint("x is", x)'""" + "\n")
run.expect("(Pdb) ")
run.type("x *= 7\n")
run.expect("(Pdb) ")
run.type("c\n")
run.expect("x is 42")
run.expect("(held) ")

# From other terminals. One is closed, which ends its program and leaves the hold.
other = Terminal(stoker, "shell", "1", "--", "sh", "-c", "test -t 0 && exit 7")
assert other.wait() == 7
other = Terminal(stoker, "shell", "1", "--", "sh", "-c",
                 "trap 'echo > hung-up; exit' HUP; echo up; while :; do sleep 0.1; done")
other.expect("up")
os.close(other.fd)
os.waitpid(other.pid, 0)
run.type('until [ -e hung-up ]; do sleep 0.1; done; exit\n')
run.expect(OFFER)

run.type("r")
run.expect("(retry 1)")
run.expect(OFFER)
pathlib.Path("src/state").write_text("mended\n")
run.type("r")
run.expect("last blue")
run.expect("It passed after a retry.")
assert run.wait() == 0

pathlib.Path("src/state").write_text("broken\n")
for key, ending in (("c", "failure"), ("q", "cancelled")):
    run = Terminal(stoker, "run", "ci.yml")
    run.expect(OFFER)
    run.type(key)
    run.expect("JOB  RUN")
    run.expect(ending)
    assert run.wait() == 1

# A run whose own terminal is closed ends too.
run = Terminal(stoker, "run", "ci.yml")
run.expect(OFFER)
os.close(run.fd)
os.waitpid(run.pid, 0)
print("all as expected")
