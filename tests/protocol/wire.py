"""Plain HTTP and JSON-RPC, for what the official client would never send."""

import contextlib
import http.client
import json
import re
import subprocess
from dataclasses import dataclass
from typing import Any

MESSAGE_LIMIT = 64 * 1024 * 1024
NEWEST = "2026-07-28"


def request(method, params=None, id=1):
    return {"jsonrpc": "2.0", "method": method, "params": params or {}, "id": id}


def initialize(version="2025-11-25"):
    client = {"name": "script", "version": "1"}
    return request(
        "initialize", {"protocolVersion": version, "capabilities": {}, "clientInfo": client}
    )


def call(tool, **arguments):
    return request("tools/call", {"name": tool, "arguments": arguments})


@dataclass
class Answer:
    status: int
    headers: Any
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def messages(self):
        assert self.headers["Content-Type"] == "text/event-stream"
        return [json.loads(data) for _, data in _events(self.body.splitlines())]


@dataclass
class Listener:
    port: int

    def url(self, path="/mcp"):
        return f"http://127.0.0.1:{self.port}{path}"

    def connection(self):
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120))

    def send(self, method, path, body=None, headers=None):
        with self.connection() as connection:
            sent = json.dumps(body) if isinstance(body, dict) else body
            connection.request(method, path, sent, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def post(self, body, path="/mcp", headers=None):
        return self.send("POST", path, body, headers)

    @contextlib.contextmanager
    def events(self, path="/sse", headers=None):
        """The (name, data) pairs of a stream."""
        with self.connection() as connection:
            connection.request("GET", path, headers=headers or {})
            with connection.getresponse() as stream:
                assert stream.headers["X-Accel-Buffering"] == "no"
                yield _events(stream)


def _events(stream):
    name = None
    for line in stream:
        field, _, value = line.decode().rstrip("\n").partition(": ")
        if field == "event":
            name = value
        elif field == "data":
            yield name, value


@contextlib.contextmanager
def running(command, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def listening(command, **options):
    with running(command, **options) as process:
        greeting = process.stderr.readline().decode()
        port = re.search(r":(\d+)/mcp", greeting)
        assert port, greeting
        yield Listener(int(port[1]))


def exchange(process, message):
    """Writes one line to a stdio server and reads one."""
    line = json.dumps(message).encode() if isinstance(message, dict) else message
    process.stdin.write(line + b"\n")
    process.stdin.flush()
    return json.loads(process.stdout.readline())
