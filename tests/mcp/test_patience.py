"""A check can outlast the time for which a client waits on a silent call."""

import asyncio
import json
import tomllib
from dataclasses import replace

import pytest
from mcp import Client

from depone.core.errors import DeponeError
from depone.mcp import calling, server
from depone.setup.commands.init import InitRequest, init

LONGEST_RUN_SECONDS = 900


def test_a_long_step_is_reported_again_and_again(monkeypatch):
    heard = []

    async def one_long_step(call, _arguments):
        call.progress("Running the tests")
        async with asyncio.timeout(30):
            while len(heard) < 6:
                await asyncio.sleep(0.01)
        raise DeponeError("That was long enough.", "Stop here.")

    async def note(number, _total, message):
        heard.append((number, message))

    async def session():
        async with Client(server.build()) as client:
            return await client.call_tool("check_change", {}, progress_callback=note)

    monkeypatch.setattr(calling, "_HEARTBEAT_SECONDS", 0.01)
    monkeypatch.setitem(calling.TOOLS, "check_change", replace(calling.TOOLS["check_change"], run=one_long_step))
    assert "long enough" in asyncio.run(session()).content[0].text
    # A client takes a report for a sign of life only if its number has grown.
    assert [number for number, _ in heard] == list(range(len(heard)))
    assert [message for _, message in heard].count("Running the tests") >= 4


@pytest.mark.parametrize(
    ("client", "path", "key", "field", "per_second"),
    [
        ("codex", ".codex/config.toml", "mcp_servers", "tool_timeout_sec", 1),
        ("copilot", ".mcp.json", "mcpServers", "timeout", 1000),
        ("gemini", ".gemini/settings.json", "mcpServers", "timeout", 1000),
        ("qwen", ".qwen/settings.json", "mcpServers", "timeout", 1000),
        ("opencode", "opencode.json", "mcp", "timeout", 1000),
    ],
)
def test_init_makes_a_client_wait_for_several_runs_in_its_own_unit(project, home, client, path, key, field, per_second):
    init(InitRequest(client=client, path=project.root, write=True))
    parser = tomllib if client == "codex" else json
    entry = parser.loads((project.root / path).read_text())[key]["depone"]
    assert 3 * LONGEST_RUN_SECONDS <= entry[field] / per_second <= 24 * 3600
