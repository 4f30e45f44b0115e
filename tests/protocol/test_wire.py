"""JSON-RPC as scripts, and the clients of the replaced add-ons, really send it."""

import json
import socket

import pytest
from protocol.wire import MESSAGE_LIMIT, call, exchange, initialize, request, running

from support.program import run

PONG = {"jsonrpc": "2.0", "id": 1, "result": {}}
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}
STREAMING = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}


def deck_names(collection):
    with collection.open() as col:
        return [deck.name for deck in col.decks.all_names_and_ids()]


def open_session(listener, *version):
    """The headers of a request in a new session."""
    opened = listener.post(initialize(*version), headers=STREAMING)
    return STREAMING | {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"]}


@pytest.fixture
def stdio(command):
    with running(command) as process:
        yield process


@pytest.mark.parametrize(
    "asked, agreed",
    [
        *[(known, known) for known in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]],
        ("2026-07-28", "2025-11-25"),
        ("1999-01-01", "2025-11-25"),
    ],
)
def test_the_revision_is_negotiated(stdio, listener, asked, agreed):
    over_http = listener.post(initialize(asked), headers=STREAMING)
    assert over_http.json["result"]["protocolVersion"] == agreed
    assert exchange(stdio, initialize(asked))["result"]["protocolVersion"] == agreed
    assert exchange(stdio, request("ping")) == PONG


def test_a_notification_gets_no_reply(stdio, listener):
    answer = listener.post(INITIALIZED)
    assert (answer.status, answer.body) == (202, b"")
    exchange(stdio, initialize())
    stdio.stdin.write(json.dumps(INITIALIZED).encode() + b"\r\n\r\n")
    assert exchange(stdio, request("ping")) == PONG


@pytest.mark.parametrize(
    "message, code",
    [
        (b"{not json", -32700),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "\xff"}', -32700),
        (b'{"jsonrpc": "1.0", "id": 1, "method": "ping"}', -32600),
        (b"[" * 100_000, -32700),
        (b"[]", -32600),
        (json.dumps([request("ping")] * 101).encode(), -32600),
    ],
    ids=["syntax", "encoding", "version", "nesting", "empty batch", "long batch"],
)
def test_a_malformed_message_is_answered_and_the_next_one_works(stdio, listener, message, code):
    assert exchange(stdio, message)["error"]["code"] == code
    assert exchange(stdio, request("ping")) == PONG
    for path in ["/mcp", "/messages?sessionId=x"]:
        answer = listener.post(message, path)
        assert (answer.status, answer.json["error"]["code"]) == (400, code)


def test_half_an_emoji_is_refused_under_the_requests_own_id(stdio):
    refusal = exchange(stdio, call("create_deck", deck_name="\ud83d") | {"id": 7})
    assert (refusal["id"], refusal["error"]["code"]) == (7, -32700)


def test_a_byte_order_mark_is_passed_over(stdio, listener):
    marked = json.dumps(request("ping")).encode("utf-8-sig")
    assert exchange(stdio, marked) == listener.post(marked).json == PONG


@pytest.mark.parametrize(
    "method, params",
    [
        ("tools/call", {}),
        ("tools/call", {"name": "list_decks", "arguments": "none"}),
        ("prompts/get", {}),
        ("resources/read", {"uri": 1}),
        ("completion/complete", {}),
        ("initialize", {}),
    ],
)
def test_wrong_parameters_are_not_taken_for_an_unknown_method(stdio, method, params):
    assert exchange(stdio, request(method, params))["error"]["code"] == -32602


def test_each_request_of_a_batch_is_answered(stdio, listener):
    batch = json.dumps([INITIALIZED, request("ping"), request("ping", id=2)]).encode()
    replies = [PONG, PONG | {"id": 2}]

    def in_order(*replies):
        return sorted(replies, key=lambda reply: reply["id"])

    assert in_order(exchange(stdio, batch), json.loads(stdio.stdout.readline())) == replies
    with listener.events() as events:
        assert listener.post(batch, next(events)[1]).status == 202
        assert in_order(*(json.loads(next(events)[1]) for _ in replies)) == replies
    for headers in [{}, open_session(listener, "2025-03-26")]:
        assert listener.post(batch, headers=headers).messages == replies
        assert listener.post(json.dumps([INITIALIZED] * 2), headers=headers).status == 202
    assert listener.post(batch, headers={"Mcp-Session-Id": "unknown"}).status == 404


def test_an_oversized_line_is_refused_under_its_own_id(stdio):
    refusal = exchange(stdio, call("create_deck", deck_name="x" * MESSAGE_LIMIT) | {"id": 7})
    assert refusal["id"] == 7
    assert "over 64 MiB" in refusal["error"]["message"]
    assert exchange(stdio, request("ping")) == PONG


def test_the_server_ends_with_its_input(stdio):
    output, _ = stdio.communicate(json.dumps(request("ping")).encode())
    assert (json.loads(output), stdio.returncode) == (PONG, 0)


def test_a_bare_post_needs_no_handshake_or_headers(listener, collection):
    answer = listener.post(call("create_deck", deck_name="Bare"))
    assert (answer.status, answer.headers["Content-Type"]) == (200, "application/json")
    assert answer.json["result"]["isError"] is False
    assert "Bare" in deck_names(collection)
    assert listener.post(request("ping")).json == PONG
    assert listener.post(request("logging/setLevel", {"level": "info"})).json == PONG
    assert listener.post(request("no/such")).json["error"]["code"] == -32601
    unknown = listener.post(request("resources/read", {"uri": "anki://nothing"}))
    assert unknown.json["error"]["code"] == -32602


def test_a_session_is_answered_in_plain_json(listener):
    answer = listener.post(request("ping"), headers=open_session(listener))
    assert (answer.headers["Content-Type"], answer.json) == ("application/json", PONG)


def test_abandoned_sessions_make_room_and_those_in_use_stay(listener):
    listening, abandoned, busy = (open_session(listener) for _ in range(3))
    with listener.events("/mcp", listening):
        for number in range(500):
            open_session(listener)
            if number == 250:
                listener.post(request("ping"), headers=busy)
        pings = [listener.post(request("ping"), headers=it) for it in (listening, abandoned, busy)]
    assert [ping.status for ping in pings] == [200, 404, 200]


@pytest.mark.parametrize("spelling", ["sessionId", "session_id"])
def test_sse_takes_either_spelling_of_the_session(listener, spelling):
    with listener.events() as events:
        name, endpoint = next(events)
        assert name == "endpoint"
        answer = listener.post(request("ping"), endpoint.replace("sessionId", spelling))
        assert (answer.status, answer.json) == (202, {"status": "accepted"})
        name, reply = next(events)
        assert (name, json.loads(reply)) == ("message", PONG)


def test_an_unknown_session_runs_nothing(listener, collection):
    write = call("create_deck", deck_name="Ghost")
    assert listener.post(write, "/messages?sessionId=unknown").status == 404
    assert listener.post(write, "/messages").status == 404
    assert listener.post(write, headers=STREAMING | {"Mcp-Session-Id": "unknown"}).status == 404
    listener.post(call("create_deck", deck_name="Later"))
    assert deck_names(collection) == ["Default", "Later"]


def test_health_answers(listener):
    assert listener.send("GET", "/health").json["status"] == "ok"


def test_a_busy_port_has_its_own_exit_code(command):
    with socket.create_server(("127.0.0.1", 0)) as other_program:
        port = other_program.getsockname()[1]
        done = run(*command[1:], "--http", f"127.0.0.1:{port}")
    assert done.returncode == 3
    assert f"Port {port} is in use" in done.stderr


def test_the_shell_gets_json_or_exit_1(command):
    made = run(*command[1:], "call", "create_deck", "-", input='\ufeff{"name": "Shell"}')
    assert (made.returncode, json.loads(made.stdout)["name"]) == (0, "Shell")
    for arguments, message in [
        (["list_deck"], "Unknown tool: list_deck. Nearest: 'list_decks'"),
        (["create_deck", "{name: x}"], "not valid JSON"),
    ]:
        failed = run(*command[1:], "call", *arguments)
        assert (failed.returncode, failed.stdout) == (1, "")
        assert message in failed.stderr
