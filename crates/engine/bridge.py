"""Relays bytes between Cardwright and Anki's engine. It knows nothing about cards.

Whoever holds `bridge.lock` in a collection's data folder answers for that collection, and
publishes a loopback port and two secrets in `bridge.json`. Its `Host` is the add-on while Anki is
open, and `headless.py` while it is closed.

Every message is a frame: a kind byte, a 32-bit length and a payload. A client says HELLO once,
then brackets each piece of work with LEASE and RELEASE. Every frame but RELEASE gets one reply.
Frames can be chained, to be answered in one write. A chain ends at its first failure.
"""

from __future__ import annotations

import hmac
import json
import os
import socket
import struct
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from anki import _rsbridge, backend_pb2, buildinfo, collection_pb2
from anki._backend_generated import RustBackendGenerated
from google.protobuf.descriptor_pb2 import FileDescriptorSet  # type: ignore[import-untyped]

PROTOCOL = 2
HEADER = struct.Struct("<BI")
HELLO, DESCRIBE, LEASE, ASK_HOST, LET_GO, QUIT = range(6)  # outside a lease
RELEASE, CALL, SQL, BEGIN, COMMIT, ROLLBACK = range(6, 12)  # inside one
ASIDE = 12  # beside one, on a second connection
CHAINED = 128  # added to the kind of each frame of a chain but the last
DONE, ANKI_ERROR, REFUSED = range(3)  # replies
UNKNOWN_CHANGES = b"?"  # what COMMIT carries when Anki could not say


BOUNDARIES = {
    BEGIN: b'{"kind": "begin"}',
    COMMIT: b'{"kind": "commit"}',
    ROLLBACK: b'{"kind": "rollback"}',
}

# Seconds for which one lease may keep the engine waiting on its client, in all.
PATIENCE = 60.0
# These watch and stop a long call, and never touch the collection.
ASIDE_CALLS = {b"LatestProgress ", b"SetWantsAbort "}


class Refusal(Exception):
    """A reason, written for the client's user, why a request cannot be met."""


class Backend(RustBackendGenerated):
    """Anki's calls by name, from bytes to bytes. An error carries Anki's encoded message."""

    def __init__(self, native: Any) -> None:
        self.native = native
        self.after_call: Callable[[bytes], None] = lambda name: None
        self.calls = {
            name.removesuffix("_raw").replace("_", "").encode(): getattr(self, name)
            for name in dir(self)
            if name.endswith("_raw")
        }

    @classmethod
    def standalone(cls) -> Backend:
        """An engine apart from any window's."""
        settings = backend_pb2.BackendInit(preferred_langs=["en"])
        return cls(_rsbridge.open_backend(settings.SerializeToString()))

    def open_file(self, path: Path) -> None:
        """Anki makes the collection if it is missing."""
        media = path.with_suffix(".media")
        request = collection_pb2.OpenCollectionRequest(
            collection_path=str(path), media_folder_path=str(media), media_db_path=f"{media}.db2"
        )
        self.open_collection_raw(request.SerializeToString())
        with suppress(OSError):
            media.mkdir(exist_ok=True)

    def _run_command(self, service: int, method: int, input: bytes) -> bytes:
        return bytes(self.native.command(service, method, input))

    def call(self, payload: bytes) -> bytes:
        name, _, request = payload.partition(b" ")
        if name.lower() not in self.calls:
            raise Refusal(f"Anki {buildinfo.version} has no call {name!r}. Update Anki.")
        try:
            return bytes(self.calls[name.lower()](request))
        finally:
            self.after_call(name)

    def sql(self, sql: str) -> bytes:
        query = {"kind": "query", "sql": sql, "args": [], "first_row_only": False}
        return bytes(self.native.db_command(json.dumps(query).encode()))


class Host(Protocol):
    backend: Backend
    has_window: bool

    def lend(self, work: Callable[[int], None], create: bool) -> None:
        """Run `work(lineage)` while the collection is open and nobody else writes to it."""

    def will_write(self) -> None:
        """Take note that a transaction is about to begin."""

    def changed(self, changes: bytes) -> None:
        """Take note of a committed transaction's encoded `OpChanges`."""

    def answer(self, kind: int, payload: bytes) -> bytes:
        """Meet an ASK_HOST, LET_GO or QUIT request."""


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = connection
        self.reader = connection.makefile("rb")
        self.in_chain = False
        self._unsent = b""

    def send(self, kind: int, payload: bytes = b"") -> None:
        self._unsent += HEADER.pack(kind, len(payload)) + payload
        if self.in_chain and kind == DONE:
            return
        while self.in_chain:
            self.receive()
        self.socket.sendall(self._unsent)
        self._unsent = b""

    def receive(self, limit: int = 2**32) -> tuple[int, bytes]:
        kind, length = HEADER.unpack(self._read(HEADER.size))
        if length > limit:
            raise ConnectionError("oversized frame")
        self.in_chain = kind >= CHAINED
        return kind % CHAINED, self._read(length)

    def _read(self, length: int) -> bytes:
        data = self.reader.read(length)
        if len(data) < length:
            raise ConnectionError("closed")
        return data

    def reply(self, action: Callable[..., bytes | None], *arguments: object) -> None:
        """Send the action's result or its failure; None means that it replied by itself."""
        try:
            kind, result = DONE, action(*arguments)
        except Refusal as refusal:
            kind, result = REFUSED, str(refusal).encode(errors="replace")
        except Exception as error:
            if not is_anki_error(error):
                raise
            kind, result = ANKI_ERROR, error.args[0]
        if result is not None:
            self.send(kind, bytes(result))

    def close(self) -> None:
        self.reader.close()
        self.socket.close()


def is_anki_error(error: Exception) -> bool:
    return type(error).__module__ == "_rsbridge"


class Lease:
    """One client's turn. However it ends, no transaction stays open."""

    def __init__(self, host: Host, channel: Channel) -> None:
        self.host = host
        self.channel = channel
        self.in_transaction = False

    def run(self, lineage: int) -> None:
        patience = PATIENCE
        self.channel.socket.settimeout(patience)
        try:
            self.channel.send(DONE, struct.pack("<Q", lineage))
            while True:
                started = time.monotonic()
                kind, payload = self.channel.receive()
                patience -= time.monotonic() - started
                if kind == RELEASE:
                    return
                if patience < 0:
                    raise TimeoutError("the lease ran out")
                if patience < PATIENCE - 1:  # this costs a system call, so quick leases go without
                    self.channel.socket.settimeout(patience + 0.001)
                self.channel.reply(self.step, kind, payload)
        finally:
            if self.in_transaction:
                self.host.backend.native.db_command(BOUNDARIES[ROLLBACK])
                # Any statement but a select clears Anki's undo list, which is now stale.
                self.host.backend.sql("values (0)")

    def step(self, kind: int, payload: bytes) -> bytes:
        backend = self.host.backend
        if kind == CALL:
            return backend.call(payload)
        if kind == SQL:
            return bytes(backend.native.db_command(payload))
        if kind not in BOUNDARIES:
            raise ConnectionError("unknown frame")
        if kind == BEGIN:
            self.host.will_write()
        backend.native.db_command(BOUNDARIES[kind])
        self.in_transaction = kind == BEGIN
        if kind == COMMIT:
            self.host.changed(payload)
        return b""


class Bridge:
    """Serves a collection from the moment it is made until `close`. `lock` comes from `claim`."""

    def __init__(self, folder: Path, lock: BinaryIO, host: Host) -> None:
        self.lock = lock
        self.host = host
        self.channels: set[Channel] = set()
        self.on_hang_up: Callable[[], None] = lambda: None
        self.closed = False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = self.listener.getsockname()
        self.secret, self.proof = os.urandom(16).hex(), os.urandom(16).hex()
        self.card = folder / "bridge.json"
        draft = folder / "bridge.new"
        with open(draft, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            card = {"protocol": PROTOCOL, "port": self.address[1], "pid": os.getpid()}
            card |= {"secret": self.secret, "proof": self.proof}
            json.dump(card | {"version": buildinfo.version, "window": host.has_window}, file)
        draft.replace(self.card)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self.closed = True
        with suppress(OSError):
            self.card.unlink()
        with suppress(OSError):
            socket.create_connection(self.address, 1).close()  # wakes `_accept`
        self.hang_up()
        self.lock.close()

    def hang_up(self) -> None:
        for channel in list(self.channels):
            with suppress(OSError):
                channel.socket.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with self.listener:
            while not self.closed:
                try:
                    channel = Channel(self.listener.accept()[0])
                except OSError:
                    time.sleep(0.1)  # out of descriptors, or the client has gone already
                    continue
                if self.closed:
                    return channel.close()
                threading.Thread(target=self._serve, args=(channel,), daemon=True).start()

    def _serve(self, channel: Channel) -> None:
        try:
            channel.socket.settimeout(PATIENCE)
            kind, secret = channel.receive(limit=64)
            if kind != HELLO or not hmac.compare_digest(secret, self.secret.encode()):
                return
            self.channels.add(channel)
            channel.send(DONE, self.proof.encode())
            while not self.closed:
                channel.socket.settimeout(None)
                channel.reply(self._step, channel, *channel.receive())
        except OSError:
            pass  # the client has gone
        except BaseException:
            traceback.print_exc(file=sys.stdout)  # Anki turns standard error into a dialog
        finally:
            self.channels.discard(channel)
            channel.close()
            self.on_hang_up()

    def _step(self, channel: Channel, kind: int, payload: bytes) -> bytes | None:
        if kind == LEASE:
            self.host.lend(Lease(self.host, channel).run, create=payload == b"create")
            return None
        if kind == ASIDE and payload in ASIDE_CALLS:
            return self.host.backend.call(payload)
        if kind == DESCRIBE:
            return descriptors()
        if kind in (ASK_HOST, LET_GO, QUIT):
            return self.host.answer(kind, payload)
        raise ConnectionError("unknown frame")


def descriptors() -> bytes:
    """The definitions of this release's calls and messages."""
    files = FileDescriptorSet()
    for name, module in list(sys.modules.items()):
        if name.startswith("anki.") and name.endswith("_pb2"):
            module.DESCRIPTOR.CopyToProto(files.file.add())
    return bytes(files.SerializeToString())


def claim(folder: Path) -> BinaryIO | None:
    """The lock that makes its holder the collection's bridge, unless another holds it."""
    folder.mkdir(mode=0o700, exist_ok=True)
    lock = (folder / "bridge.lock").open("ab")
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        lock.close()
        return None
    return lock


def ask(folder: Path, kind: int, timeout: float) -> None:
    """Send LET_GO or QUIT to the collection's bridge, if it has one, and wait for the effect."""
    with suppress(OSError, ValueError, KeyError):
        card = json.loads((folder / "bridge.json").read_bytes())
        channel = Channel(socket.create_connection(("127.0.0.1", card["port"]), timeout))
        with channel.socket, channel.reader:
            for frame in ((HELLO, card["secret"].encode()), (kind, b"")):
                channel.send(*frame)
                channel.receive(limit=4096)


def new_lineage() -> int:
    return int.from_bytes(os.urandom(8), "little")
