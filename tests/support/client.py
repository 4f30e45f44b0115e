"""The official MCP client, made synchronous."""

import inspect
import json
import sys
from contextlib import ExitStack, contextmanager
from functools import partial

import mcp
from anyio.from_thread import start_blocking_portal
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client

from support.program import DEADLINE, PROGRAM, environment, listen

TRANSPORTS = ["stdio", "http", "sse"]


class Client:
    """Besides the methods here, it has all of `mcp.Client`'s: `client.list_prompts()`."""

    def __init__(self, portal, official):
        self._portal = portal
        self._official = official

    def __getattr__(self, name):
        found = getattr(self._official, name)
        if not inspect.iscoroutinefunction(found):
            return found
        return lambda *args, **kwargs: self._portal.call(partial(found, *args, **kwargs))

    def call(self, tool, /, **arguments):
        """The JSON of a result's first block. The call must succeed."""
        return self.blocks(tool, **arguments)[0]

    def blocks(self, tool, /, **arguments):
        """All of a result's blocks, with text parsed as JSON. The call must succeed."""
        result = self.call_tool(tool, arguments)
        assert not result.is_error, f"{tool} failed: {result.content[0].text}"
        return [json.loads(b.text) if b.type == "text" else b for b in result.content]

    def error(self, tool, /, **arguments):
        """The text of a tool's error. The call must fail."""
        result = self.call_tool(tool, arguments)
        assert result.is_error, f"{tool} succeeded: {result.content[0].text}"
        return result.content[0].text

    def apply(self, tool, /, **arguments):
        """Make a call that must wait for confirmation, then confirm it."""
        return self.call("apply_change", token=self.call(tool, **arguments)["token"])

    def tool_names(self):
        return [tool.name for tool in self.list_tools(cache_mode="bypass").tools]


@contextmanager
def session(server, options):
    options = {"read_timeout_seconds": DEADLINE, "validate_tool_results": False, **options}
    with start_blocking_portal() as portal:
        manager = portal.wrap_async_context_manager(mcp.Client(server, **options))
        client = Client(portal, manager.__enter__())
        try:
            yield client
        finally:
            # A test's failure is kept out of the client, which would wrap it in groups.
            manager.__exit__(None, None, None)


def connect_to(url, **options):
    """A client of a running server's `/mcp` or `/sse` URL. Options are those of `mcp.Client`."""
    if url.endswith("/sse"):
        return session(sse_client(url, timeout=DEADLINE), {"mode": "legacy", **options})
    return session(url, options)


@contextmanager
def start(*arguments, transport="stdio", env=None, **options):
    """Start `cardwright ARGUMENTS`, and yield a client of it."""
    with ExitStack() as stack:
        if transport == "stdio":
            command = mcp.StdioServerParameters(
                command=str(PROGRAM), args=list(map(str, arguments)), env=environment(env)
            )
            opened = session(stdio_client(command, errlog=sys.__stderr__), options)
        else:
            address = stack.enter_context(listen(*arguments, env=env))
            opened = connect_to(address + {"http": "/mcp", "sse": "/sse"}[transport], **options)
        yield stack.enter_context(opened)
