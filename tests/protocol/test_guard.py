"""Who may reach the HTTP listener."""

import os
import socket
import sys
from dataclasses import dataclass

import pytest
from mcp import MCPError
from protocol.wire import MESSAGE_LIMIT, Listener, call, listening, request

from support.client import connect_to
from support.program import environment, run

ROUTES = [("POST", "/mcp"), ("GET", "/sse"), ("POST", "/messages?sessionId=x")]
PING = request("ping")
TOKEN = "a-long-made-up-token"
NOBODY = 65534


def statuses(listener, headers):
    return {listener.send(method, path, PING, headers).status for method, path in ROUTES}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Origin": "https://page.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "http://localhost"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "no-cors"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
        {"X-Forwarded-For": "visitor.example"},
    ],
    ids=str,
)
def test_pages_and_unannounced_proxies_are_refused_on_every_route(listener, headers):
    assert statuses(listener, headers) == {403}
    assert listener.send("GET", "/health", None, headers).status == 403


def test_a_page_on_our_port_at_another_loopback_address_is_refused(listener):
    assert statuses(listener, {"Origin": f"http://[::1]:{listener.port}"}) == {403}


@pytest.mark.parametrize("name", ["localhost", "127.0.0.1", "[::1]"])
def test_the_listeners_own_names_are_accepted(listener, name):
    own = f"{name}:{listener.port}"
    assert listener.post(PING, headers={"Host": own, "Origin": f"http://{own}"}).status == 200


@pytest.mark.parametrize("path", ["/mcp", "/messages?sessionId=x"])
def test_an_oversized_body_is_refused_before_it_is_sent(listener, path):
    answer = listener.post(None, path, {"Content-Length": str(MESSAGE_LIMIT + 1)})
    assert answer.status == 413
    assert "over 64 MiB" in answer.json["error"]["message"]


def test_the_official_client_gets_to_read_that_refusal_and_goes_on(listener):
    with connect_to(listener.url()) as client:
        with pytest.raises(MCPError, match="over 64 MiB"):
            client.call("create_deck", name="x" * MESSAGE_LIMIT)
        assert client.call("list_decks")


def test_an_oversized_body_of_unstated_length_is_refused(listener):
    unfinished_chunk = b"%x\r\n" % (2 * MESSAGE_LIMIT) + b" " * (MESSAGE_LIMIT + 1)
    assert listener.post(unfinished_chunk, headers={"Transfer-Encoding": "chunked"}).status == 413


@pytest.mark.parametrize(
    "flags", [["--http", "0.0.0.0:0"], ["--http", "0", "--allow-host", "anki.example"]]
)
def test_serving_other_machines_makes_a_token_and_keeps_it(command, tmp_path, flags):
    options = {"env": environment({"CARDWRIGHT_HOME": tmp_path})}
    with listening([*command, *flags], **options) as listener:
        token = (tmp_path / "token").read_text().strip()
        assert statuses(listener, {}) == statuses(listener, bearer(token[:-1])) == {401}
        assert listener.post(PING, headers=bearer(token)).status == 200
        assert listener.send("GET", "/health").status == 200
    with listening([*command, *flags], **options) as listener:
        assert listener.post(PING, headers=bearer(token)).status == 200
    assert os.name == "nt" or (tmp_path / "token").stat().st_mode & 0o777 == 0o600


@pytest.fixture
def tunnelled(command):
    flags = ["--http", "0", "--allow-host", "https://Anki.example/mcp"]
    with listening([*command, *flags], env=environment({"CARDWRIGHT_TOKEN": TOKEN})) as listener:
        yield listener


def test_only_the_allowed_host_is_let_in(tunnelled):
    through = bearer(TOKEN) | {"Host": "anki.example", "X-Forwarded-For": "visitor.example"}
    assert tunnelled.post(PING, headers=through).status == 200
    assert tunnelled.post(PING, headers=through | {"Origin": "https://anki.example"}).status == 200
    assert statuses(tunnelled, through | {"Host": "other.example"}) == {403}
    assert statuses(tunnelled, through | {"Origin": "https://page.example"}) == {403}


def test_a_guessable_token_is_refused(command):
    done = run(*command[1:], "--http", "0", env={"CARDWRIGHT_TOKEN": "1234"})
    assert done.returncode == 1
    assert "at least 16" in done.stderr


@dataclass
class Caller(Listener):
    address: str = "127.0.0.1"
    interface: bytes = b""
    user: int | None = None

    def connection(self):
        """The system attributes a socket to whoever made it."""
        if self.user:
            os.seteuid(self.user)
        try:
            theirs = socket.socket(socket.AF_INET6 if ":" in self.address else socket.AF_INET)
        finally:
            if self.user:
                os.seteuid(0)
        if self.address.startswith("::ffff:"):
            theirs.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        if self.interface:
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, self.interface)
        theirs.connect((self.address, self.port))
        connection = super().connection()
        connection.thing.sock = theirs
        return connection


IS_ROOT = sys.platform == "linux" and os.geteuid() == 0
needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root on Linux")


@pytest.mark.parametrize(
    "listens_on, way",
    [
        ("127.0.0.1", {}),
        ("127.0.0.1", {"address": "::ffff:127.0.0.1"}),
        ("[::1]", {"address": "::1"}),
        pytest.param("127.0.0.1", {"interface": b"lo"}, marks=needs_root),
    ],
    ids=["IPv4", "mapped", "IPv6", "bound to the interface"],
)
def test_only_this_user_gets_in_without_a_token(command, listens_on, way):
    if "address" in way:
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            pytest.skip("needs IPv6")
    with listening([*command, "--http", f"{listens_on}:0"]) as listener:
        assert Caller(listener.port, **way).post(PING).status == 200
        if IS_ROOT:
            stranger = Caller(listener.port, **way, user=NOBODY)
            assert statuses(stranger, {}) == {403}
            refusal = stranger.post(PING).json["error"]["message"]
            assert "cardwright setup" in refusal and "CARDWRIGHT_TOKEN" in refusal


@needs_root
def test_another_user_gets_in_with_the_token(tunnelled):
    assert Caller(tunnelled.port, user=NOBODY).post(PING, headers=bearer(TOKEN)).status == 200


def test_a_remote_caller_cannot_name_a_local_file(tunnelled, listener, tmp_path):
    cards = tmp_path / "cards.tsv"
    cards.write_text("tide\tebb\n")
    importing = call("import_file", path=str(cards), deck_name="Default")
    assert tunnelled.post(importing, headers=bearer(TOKEN)).json["result"]["isError"]
    assert not listener.post(importing).json["result"]["isError"]
