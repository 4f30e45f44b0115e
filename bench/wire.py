"""Just enough HTTP/1.1 and server-sent events, since `http.client` costs more than a quick call."""

import io
import socket
from collections.abc import Iterator

TIMEOUT = 300


class Connection:
    def __init__(self, port: int) -> None:
        self.port = port
        self.socket = socket.create_connection(("127.0.0.1", port), TIMEOUT)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = io.BufferedReader(self.socket.makefile("rb", 0), 1 << 16)
        self.headers: dict[str, str] = {}
        self.is_reusable = True

    def send(self, method: str, path: str, body: bytes = b"", headers: str = "") -> None:
        head = (
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n"
            "Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n{headers}\r\n"
        )
        self.socket.sendall(head.encode() + body)

    def response(self) -> Iterator[bytes]:
        """Reads the head at once, and the body in pieces as they are asked for."""
        status = self.reader.readline().decode()
        self.headers = {}
        while line := self.reader.readline().strip():
            name, _, value = line.decode().partition(":")
            self.headers[name.lower()] = value.strip()
        if status[9:10] != "2":
            raise ConnectionError(f"HTTP answered {status.strip() or 'nothing'}")
        self.is_reusable = "HTTP/1.1" in status and self.headers.get("connection") != "close"
        return self._body()

    def _body(self) -> Iterator[bytes]:
        if "content-length" in self.headers:
            yield self.reader.read(int(self.headers["content-length"]))
        elif self.headers.get("transfer-encoding") == "chunked":
            while size := int(self.reader.readline(), 16):
                yield self.reader.read(size + 2)[:-2]
            self.reader.readline()
        else:
            yield from iter(self.reader.read1, b"")

    def close(self) -> None:
        self.reader.close()
        self.socket.close()


def events(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """The data of each event that has any. No server here spreads it over several lines."""
    pending = bytearray()
    for piece in pieces:
        pending += piece
        if pending.endswith((b"\n\n", b"\r\n\r\n")):
            lines, pending = bytes(pending).split(b"\n"), bytearray()
            data = (line[5:].strip() for line in lines if line.startswith(b"data:"))
            yield from filter(None, data)
