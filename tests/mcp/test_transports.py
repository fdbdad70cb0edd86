"""Real server processes, on both transports and in both protocol versions."""

import asyncio
import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters

from served import COMMAND, over_http
from support import FIXED, cli

VERSIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
ACCEPT = {"accept": "application/json, text/event-stream"}


@contextmanager
def target(transport, folder):
    if transport == "stdio":
        yield StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], env=dict(os.environ), cwd=folder)
    else:
        with over_http("--http", "--port", "0", cwd=folder) as (address, _):
            yield address


async def until(holds):
    async with asyncio.timeout(60):
        while not holds():
            await asyncio.sleep(0.05)


def hanging(project, mark):
    """A change whose test writes its process id to `mark`, and then waits."""
    test = "import os, time\n\n\ndef test_wait():\n"
    test += f"    open({str(mark)!r}, 'w').write(str(os.getpid()))\n    time.sleep(300)\n"
    project.calc().write({"calc.py": FIXED, "tests/test_wait.py": test})
    return lambda: mark.exists() and mark.read_text() and Path("/proc", mark.read_text()).exists()


@pytest.mark.parametrize("mode", VERSIONS)
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_it_lists_reads_reports_progress_and_cancels_without_a_token(project, tmp_path, transport, mode):
    running, steps = hanging(project, tmp_path / "pid"), []

    async def note(_, __, message):
        steps.append(message)

    async def session(where):
        async with Client(where, mode=mode) as client:
            assert client.protocol_version == VERSIONS[mode]
            assert len((await client.list_tools()).tools) == 17
            uris = [resource.uri for resource in (await client.list_resources()).resources]
            assert [(await client.read_resource(uri)).contents[0].text[0] for uri in uris] == ["#"] * 5
            for unknown in (client.read_resource("sdlc://templates/../x"), client.call_tool("merge", {})):
                with pytest.raises(MCPError):
                    await unknown
            waiting = asyncio.create_task(client.call_tool("check_change", {"scan": False}, progress_callback=note))
            await until(lambda: running() and len(steps) > 2)
            waiting.cancel()
            await until(lambda: not running())
            return await client.call_tool("check_change", {"run": False, "scan": False})

    with target(transport, project.root) as where:
        assert asyncio.run(session(where)).structured_content["changedFiles"] == 2
    assert steps[-1].startswith("Running")


def test_http_is_on_loopback_checks_host_origin_and_size_and_stops_cleanly():
    with over_http(env=os.environ | {"TRANSPORT": "http", "PORT": "0"}) as (address, process):

        def status(headers, **body):
            return httpx2.post(
                address, headers=ACCEPT | headers, trust_env=False, **body or {"json": INITIALIZE}
            ).status_code

        assert address.startswith("http://127.0.0.1:")
        assert status({}) == status({"origin": address.removesuffix("/mcp")}) == 200
        assert status({"host": "evil.example"}) == 421
        assert status({"origin": "https://evil.example"}) == status({"origin": "http://localhost:1"}) == 403
        assert status({}, json=INITIALIZE | {"padding": "x" * 4 * 2**20}) == 413
        taken = cli("mcp", "--http", "--port", address.split(":")[2].removesuffix("/mcp"))
        assert (taken.returncode, "cannot be used" in taken.stderr) == (2, True)
        process.terminate()
        assert (process.wait(30), "Traceback" in process.stderr.read()) == (0, False)


@pytest.mark.parametrize("end", ["end of input", "signal"])
def test_stdio_refuses_a_huge_request_goes_on_and_leaves_nothing_running(project, tmp_path, end):
    running = hanging(project, tmp_path / "pid")
    with subprocess.Popen(
        COMMAND, cwd=project.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def send(message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

        send(INITIALIZE)
        assert json.loads(process.stdout.readline())["result"]["serverInfo"]["name"] == "depone"
        send({"method": "notifications/initialized"})
        send({"method": "tools/call", "params": {"name": "x" * 9 * 2**20}, "id": 2})
        refusal = json.loads(process.stdout.readline())
        assert (refusal["id"], "over the limit" in refusal["error"]["message"]) == (2, True)
        send({"id": 3, "method": "tools/call", "params": {"name": "check_change", "arguments": {"scan": False}}})
        while not running():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM) if end == "signal" else process.stdin.close()
        assert (process.wait(30), running()) == (0, False)


@pytest.mark.parametrize("env", [{"TRANSPORT": "sse"}, {"TRANSPORT": "http", "PORT": "many"}])
def test_a_wrong_setting_is_named(env):
    done = cli("mcp", env=env)
    assert (done.returncode, list(env)[-1] in done.stderr) == (2, True)


def test_the_smoke_flag_lists_the_tools():
    assert len(cli("mcp", "--smoke", "--read-only").stdout.split()) == 14
