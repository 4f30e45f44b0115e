"""The official conformance suite, the Inspector and mcp-remote."""

import json
from pathlib import Path

import mcp
import pytest

from support.client import session
from support.program import environment, listen

EXCUSED = Path(__file__).with_name("conformance-excused.yml")
# The other scenarios need the tools of the suite's own sample servers.
EITHER = [
    *["tools-list", "resources-list", "prompts-list", "completion-complete"],
    *["dns-rebinding-protection", "server-sse-multiple-streams"],
]
SCENARIOS = {
    "2025-11-25": [*EITHER, "server-initialize", "server-session-lifecycle", "ping"],
    "2026-07-28": [
        *EITHER,
        *["caching", "http-header-validation", "sep-2164-resource-not-found", "server-stateless"],
    ],
}


@pytest.fixture
def anki(collection):
    with listen("anki", "--collection", collection.path) as address:
        yield address


@pytest.mark.parametrize(
    "revision, scenario",
    [(revision, scenario) for revision, names in SCENARIOS.items() for scenario in names],
)
def test_conformance(execute, node_tools, anki, revision, scenario):
    execute(
        *[node_tools / "conformance", "server", "--url", f"{anki}/mcp", "--scenario", scenario],
        *["--spec-version", revision, "--expected-failures", EXCUSED],
    )


@pytest.mark.parametrize("era", ["legacy", "modern"])
@pytest.mark.parametrize("product", ["anki", "mochi"])
def test_the_inspector_finds_the_schemas_portable(execute, node_tools, tmp_path, product, era):
    with listen(product, env={"MOCHI_API_KEY": "unused"}) as address:
        listed = execute(
            *[node_tools / "mcp-inspector", "--cli", f"{address}/mcp", "--protocol-era", era],
            *["--method", "tools/list", "--strict"],
            env={"HOME": tmp_path},
        )
    assert "list_decks" in [tool["name"] for tool in json.loads(listed)["tools"]]


def test_mcp_remote_connects_over_sse(node_tools, anki, collection, tmp_path):
    note = collection.add_note("tide", "潮")
    relay = mcp.StdioServerParameters(
        command=str(node_tools / "mcp-remote"),
        args=[f"{anki}/sse", "--transport", "sse-only"],
        env=environment({"HOME": tmp_path}),
    )
    with session(relay, {"mode": "legacy"}) as client:
        assert [found["id"] for found in client.call("search_notes", query="潮")] == [note]
