"""Stands between the browser and the daemon, so that a test can cut the network."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, daemon_port):
        self.daemon_port = daemon_port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.lock = threading.Lock()
        self.is_cut = False
        self.ends = []
        self.heard = []  # What the browser has sent, as anybody on that port would get it.
        threading.Thread(target=self.accept, daemon=True).start()

    def set_cut(self, is_cut):
        with self.lock:
            self.is_cut = is_cut
            if is_cut:
                hang_up(*self.ends)

    def accept(self):
        while True:
            threading.Thread(target=self.serve, args=[self.listener.accept()[0]], daemon=True).start()

    def serve(self, browser):
        with browser, socket.socket() as daemon, contextlib.suppress(OSError):
            request = browser.recv(65536)  # Chromium connects before it has anything to ask.
            with self.lock:
                self.heard.append(request)
                if self.is_cut:
                    return
                self.ends.append(browser)
            daemon.connect(("127.0.0.1", self.daemon_port))
            daemon.sendall(request)
            requests = threading.Thread(target=copy, args=[browser, daemon, self.heard.append], daemon=True)
            requests.start()
            copy(daemon, browser)
            requests.join()


def copy(source, sink, note=len):
    with contextlib.suppress(OSError):
        while piece := source.recv(65536):
            note(piece)
            sink.sendall(piece)
    hang_up(sink)


def hang_up(*ends):
    for end in ends:
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
