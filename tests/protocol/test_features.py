"""Progress, cancellation, questions and prompts, through the official client in every pairing."""

import contextlib
import json
import subprocess

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from protocol.wire import NEWEST, listening

from support.client import TRANSPORTS

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def sampler():
    command = ["cargo", "build", "--example", "sampler", "--message-format", "json"]
    built = subprocess.run(command, stdout=subprocess.PIPE, check=True)
    messages = map(json.loads, built.stdout.splitlines())
    return next(message["executable"] for message in messages if message.get("executable"))


@pytest.fixture(params=TRANSPORTS)
def transport(request):
    return request.param


@pytest.fixture(params=["legacy", NEWEST])
def mode(request):
    return request.param


@pytest.fixture
def connect(sampler, transport, mode):
    with contextlib.ExitStack() as stack:
        server = StdioServerParameters(command=sampler)
        if transport != "stdio":
            listener = stack.enter_context(listening([sampler, "http"]))
            server = listener.url() if transport == "http" else sse_client(listener.url("/sse"))
        name = types.Implementation(name="tester", version="1")
        yield lambda **options: Client(server, mode=mode, client_info=name, **options)


async def state(client):
    return (await client.call_tool("state")).structured_content


def answering(*actions):
    remaining = list(actions)

    async def answer(_context, question):
        assert question.message == "Really?"
        return types.ElicitResult(action=remaining.pop(0), content={})

    return answer


async def test_a_reply_holds_text_a_picture_and_the_view_data(connect):
    async with connect() as client:
        tools = (await client.list_tools()).tools
        assert tools[0].meta == {"ui": {"resourceUri": "ui://state"}}
        assert tools[0].annotations.read_only_hint
        result = await client.call_tool("state")
    text, picture = result.content
    assert text.text == '{"client":"tester","agreed":0,"cancelled":0}'
    assert json.loads(text.text) == result.structured_content
    assert (picture.mime_type, picture.data) == ("image/gif", "R0lGODlh")


async def test_a_panic_is_a_tool_error_and_the_server_goes_on(connect):
    async with connect() as client:
        result = await client.call_tool("crash")
        assert result.is_error
        assert "fault in Cardwright" in result.content[0].text
        assert (await state(client))["agreed"] == 0


async def test_a_picture_sized_argument_arrives_whole(connect):
    async with connect() as client:
        result = await client.call_tool("measure", {"text": "x" * 17_000_000})
    assert result.content[0].text == "17000000"


async def test_progress_only_advances_and_does_not_flood(connect):
    seen = []
    finished = anyio.Event()

    async def on_progress(done, total, message):
        seen.append((done, total, message))
        if done == total:
            finished.set()

    async with connect() as client:
        await client.call_tool("count", progress_callback=on_progress)
        await finished.wait()
    assert sorted(seen)[:3] == [(done, 1000, "Counting") for done in (1, 2, 3)]
    assert len(seen) < 500


async def test_an_unknown_tool_is_the_error_that_the_revision_expects(connect, mode):
    async with connect() as client:
        if mode == NEWEST:
            with pytest.raises(MCPError, match="Nearest: 'state'") as refusal:
                await client.call_tool("stat")
            assert refusal.value.code == -32602
        else:
            assert "Nearest: 'state'" in (await client.call_tool("stat")).content[0].text


@pytest.mark.parametrize("mode", [NEWEST])
async def test_without_a_handshake_each_result_names_the_server(connect):
    async with connect() as client:
        for result in [
            *[await client.list_tools(), await client.call_tool("crash")],
            *[await client.list_prompts(), await client.get_prompt("quiz", {"deck": "a"})],
            *[await client.list_resources(), await client.list_resource_templates()],
        ]:
            assert result.meta["io.modelcontextprotocol/serverInfo"]["name"] == "sampler"


async def test_cancelling_reaches_the_handler_and_holds_up_no_other_call(connect):
    started = anyio.Event()

    async def on_progress(*_):
        started.set()

    async with connect() as client:
        async with anyio.create_task_group() as group:
            group.start_soon(lambda: client.call_tool("wait", progress_callback=on_progress))
            await started.wait()
            assert (await state(client))["cancelled"] == 0
            group.cancel_scope.cancel()
        with anyio.fail_after(60):
            while (await state(client))["cancelled"] == 0:
                await anyio.sleep(0.02)


async def test_only_the_persons_yes_lets_a_call_go_on(connect):
    async with connect(elicitation_callback=answering("decline", "cancel", "accept")) as client:
        results = [await client.call_tool("confirm", {"text": "a"}) for _ in range(3)]
        assert [result.is_error for result in results] == [True, True, False]
        assert "declined" in results[0].content[0].text
        assert (await state(client))["agreed"] == 1


async def test_a_client_that_cannot_ask_goes_on(connect):
    async with connect() as client:
        assert (await client.call_tool("confirm", {"text": "a"})).content[0].text == "1"


@pytest.mark.parametrize("mode", [NEWEST])
async def test_an_answer_counts_once_and_only_for_its_own_call(connect):
    yes = {"confirm": types.ElicitResult(action="accept", content={})}
    async with connect(elicitation_callback=answering()) as client:

        async def confirm(text, **answer):
            arguments = {"text": text}
            return await client.session.call_tool(
                "confirm", arguments, allow_input_required=True, **answer
            )

        asked = (await confirm("a")).request_state
        for text, given, goes_on in [
            ("a", "made-up", False),
            ("b", asked, False),
            ("a", asked, True),
            ("a", asked, False),
        ]:
            result = await confirm(text, input_responses=yes, request_state=given)
            assert isinstance(result, types.CallToolResult) == goes_on
        assert (await state(client))["agreed"] == 1


async def test_a_prompt_takes_arguments(connect):
    async with connect() as client:
        [listed] = (await client.list_prompts()).prompts
        assert [(each.name, each.required) for each in listed.arguments] == [("deck", True)]
        prompt = types.PromptReference(type="ref/prompt", name="quiz")
        offered = await client.complete(prompt, {"name": "deck", "value": "verb"})
        assert offered.completion.values == ["Spanish::Verbs"]
        [message] = (await client.get_prompt("quiz", {"deck": "Verbs"})).messages
        assert message.content.text == "Quiz me on Verbs."
        with pytest.raises(MCPError, match="Missing 'deck'"):
            await client.get_prompt("quiz", {"deck": " "})
