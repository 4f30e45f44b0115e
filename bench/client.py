"""One bare MCP client for every server, so that its own cost hides no difference.

The meter runs from the first byte sent to the last byte received. Writing and parsing JSON are
outside it.
"""

import json
import select
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from .meter import Meter
from .wire import Connection, events

REVISION = "2025-11-25"
# Seconds. A server may close a connection that has idled for longer just as we send on it.
LONGEST_IDLE = 2.0
Command = Sequence[str | Path]


class ToolError(Exception):
    """The server answered with an error."""


class Caller(ABC):
    def __init__(self) -> None:
        self.meter = Meter()

    @abstractmethod
    def blocks(self, tool: str, /, **arguments: Any) -> list[Any]:
        """Each block of the result: parsed if it is text, and as it came otherwise."""

    def call(self, tool: str, /, **arguments: Any) -> Any:
        return self.blocks(tool, **arguments)[0]

    def apply(self, tool: str, /, **arguments: Any) -> Any:
        """Makes one of Cardwright's writes, with a second call if it waits for approval."""
        result = self.call(tool, **arguments)
        if "token" not in result:
            return result
        approval = {key: result[key] for key in ("token", "confirmation") if key in result}
        return self.call("apply_change", **approval)

    def _parse(self, text: str) -> Any:
        self.meter.result_bytes += len(text.encode())
        return json.loads(text)


class Shell(Caller):
    """`cardwright anki call`: a new process for each call."""

    def __init__(self, command: Command) -> None:
        super().__init__()
        self.command = command

    def blocks(self, tool: str, /, **arguments: Any) -> list[Any]:
        command, given = [*self.command, "call", tool, "-"], json.dumps(arguments).encode()
        with self.meter.running():
            done = subprocess.run(command, input=given, capture_output=True)
        if done.returncode:
            raise ToolError(f"{tool}: {(done.stdout + done.stderr).decode()}")
        return [self._parse(line.decode()) for line in done.stdout.splitlines()]


class Client(Caller):
    @abstractmethod
    def _exchange(self, message: bytes, has_reply: bool) -> bytes:
        """Sends a message with the meter running, and returns the reply."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        self.sent = 0
        who = {"name": "bench", "version": "1"}
        self.ask("initialize", protocolVersion=REVISION, capabilities={}, clientInfo=who)
        self._exchange(b'{"jsonrpc":"2.0","method":"notifications/initialized"}', False)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ask(self, method: str, **params: Any) -> Any:
        self.sent += 1
        request = {"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params}
        reply = json.loads(self._exchange(json.dumps(request).encode(), True))
        if "result" not in reply or reply["id"] != self.sent:
            raise ToolError(f"{method}: {reply}")
        return reply["result"]

    def blocks(self, tool: str, /, **arguments: Any) -> list[Any]:
        result = self.ask("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise ToolError(f"{tool}: {result['content'][0]['text']}")
        return [self._parse(it["text"]) if "text" in it else it for it in result["content"]]

    def resource(self, uri: str) -> Any:
        return self._parse(self.ask("resources/read", uri=uri)["contents"][0]["text"])


def is_notification(message: bytes) -> bool:
    return b'"method":' in message[:40]


class Stdio(Client):
    def __init__(self, command: Command, env: Mapping[str, str] | None = None) -> None:
        super().__init__()
        pipe = subprocess.PIPE
        with self.meter.running():
            self.process = subprocess.Popen(
                command, 1 << 16, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env
            )

    def _exchange(self, message: bytes, has_reply: bool) -> bytes:
        assert self.process.stdin and self.process.stdout
        with self.meter.running():
            self.process.stdin.write(message + b"\n")
            self.process.stdin.flush()
            while has_reply and is_notification(reply := self.process.stdout.readline()):
                pass
        if has_reply and not reply:
            raise ConnectionError("the server has exited")
        return reply if has_reply else b""

    def close(self) -> None:
        with self.process:
            self.process.terminate()


class Posting(Client):
    """Keeps its connection from one call to the next, if the server does."""

    def __init__(self, port: int) -> None:
        super().__init__()
        self.port = port
        self.kept: Connection | None = None

    def _drop_if_closed(self) -> None:
        kept = self.kept
        is_stale = time.perf_counter() > self.meter.last_end + LONGEST_IDLE
        if kept and (
            is_stale or not kept.is_reusable or select.select([kept.socket], [], [], 0)[0]
        ):
            kept.close()
            self.kept = None

    def _post(self, path: str, message: bytes, headers: str = "") -> Connection:
        self.kept = self.kept or Connection(self.port)
        self.kept.send("POST", path, message, headers)
        return self.kept

    def close(self) -> None:
        if self.kept:
            self.kept.close()


class Http(Posting):
    """Streamable HTTP, in a session if the server offers one."""

    def __init__(self, port: int, path: str = "/mcp") -> None:
        super().__init__(port)
        self.path = path
        self.headers = f"Mcp-Protocol-Version: {REVISION}\r\n"

    def _exchange(self, message: bytes, has_reply: bool) -> bytes:
        self._drop_if_closed()
        with self.meter.running():
            connection = self._post(self.path, message, self.headers)
            body = connection.response()
            if "event-stream" in connection.headers.get("content-type", ""):
                reply = next(data for data in events(body) if not is_notification(data))
            else:
                reply = b"".join(body)
        list(body)
        if (session := connection.headers.get("mcp-session-id")) and session not in self.headers:
            self.headers += f"Mcp-Session-Id: {session}\r\n"
        return reply


class Sse(Posting):
    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.stream = Connection(port)
        self.stream.send("GET", "/sse")
        self.events = events(self.stream.response())
        self.path = next(self.events).decode()

    def _exchange(self, message: bytes, has_reply: bool) -> bytes:
        self._drop_if_closed()
        with self.meter.running():
            connection = self._post(self.path, message)
            replies = (data for data in self.events if not is_notification(data))
            reply = next(replies) if has_reply else b""
        list(connection.response())
        return reply

    def close(self) -> None:
        super().close()
        self.stream.close()
