"""Measures the MCP server: rounds for each tool, the size of its list, and its start. Exits 1 on a miss."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from pull import Hub, description, graph, report

from served import CALLS, COMMAND, call, furnish

ONE_TOOL = """
import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

async def tools(*_):
    return types.ListToolsResult(tools=[types.Tool(name="one", input_schema={"type": "object"})])

async def main():
    server = Server("one", on_list_tools=tools)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())

anyio.run(main)
"""
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


def start(command: list[str]) -> tuple[float, float, str]:
    """CPU time and MiB when the list has arrived, and the list."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for message in (
            {"id": 1, "method": "initialize", "params": HELLO},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/list"},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            line = process.stdout.readline() if "id" in message else ""
        ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        peak = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return sum(map(int, ticks)), int(peak) / 1024, line


def main() -> None:
    pairs = [(start(COMMAND), start([sys.executable, "-c", ONE_TOOL])) for _ in range(9)]
    _, mebibytes, line = pairs[-1][0]
    read = [
        {key: tool[key] for key in ("name", "description", "inputSchema")}
        for tool in json.loads(line)["result"]["tools"]
    ]
    met = [
        report("start, against a one-tool server", round(statistics.median(a[0] / b[0] for a, b in pairs), 2), 1.25),
        report("start, MiB", round(mebibytes), 100),
        report("tools/list, bytes", len(line.encode()), 72_000),
        report("names, descriptions and inputs, bytes", len(json.dumps(read, separators=(",", ":")).encode()), 16_000),
    ]
    graph.schema(), description()
    live = CALLS["create_issue_set"] | {"dryRun": False, "issues": [{"title": str(n), "body": ""} for n in range(3)]}
    cases = [(name, name, arguments) for name, arguments in CALLS.items()]
    cases += [("create_issue_set, creating 3", "create_issue_set", live)]
    cases += [("release_readiness_check, of a pull request", "release_readiness_check", {"pullNumber": 7})]
    with closing(Hub()) as hub, tempfile.TemporaryDirectory() as folder:
        furnish(hub)
        hub.latency, hub.validate = 0.1, False
        os.chdir(folder)
        for label, name, arguments in cases:
            os.environ.update(hub.env, HOME=folder, XDG_CACHE_HOME=tempfile.mkdtemp(dir=folder))
            hub.log.clear()
            assert not call(name, arguments).failed
            met.append(report(f"{label}: {len(hub.log)} requests, rounds", hub.rounds(), 5))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
