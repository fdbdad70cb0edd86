"""MCP's own Inspector and conformance suite, which share no code with the server."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from served import CALLS, over_http
from support import SEARCHED, TOOLS

MODULES = Path(__file__).parent.parent / "toolchains/mcp/node_modules"
pytestmark = pytest.mark.skipif(
    not MODULES.exists() and os.environ.get("DEPONE_TEST_TOOLCHAINS") != "required",
    reason="MCP's tools are not installed; .ci/run installs them",
)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with over_http("--http", "--port", "0", cwd=tmp_path_factory.mktemp("server")) as (url, _):
        yield url


def node(folder, script, *args):
    env = {"PATH": f"{TOOLS}{os.pathsep}{SEARCHED}", "HOME": str(folder), "MCP_INSPECTOR_SECRET_STORE": "memory"}
    done = subprocess.run(
        [TOOLS / "node", MODULES / script, *args], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("era", ["legacy", "modern"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_inspector(tmp_path, address, transport, era):
    guard = ["-e", f"PYTHONPATH={os.environ['PYTHONPATH']}", "-e", "SDLC_CONFIG_MODE=envonly"]
    server = [address] if transport == "http" else [shutil.which("depone", path=SEARCHED), "mcp", *guard]

    def inspect(method, *args):
        script = "@modelcontextprotocol/inspector/clients/launcher/build/index.js"
        said = node(
            tmp_path, script, "--cli", *server, "--protocol-era", era, "--method", method, *args, "--format", "json"
        )
        return json.loads(said)["result"]

    preview = json.dumps(CALLS["create_issue_set"] | {"repo": "acme/calc"})
    assert len(inspect("tools/list", "--strict")["tools"]) == 17
    assert inspect("resources/read", "--uri", "sdlc://templates/issue")["contents"][0]["text"].startswith("## Goal")
    called = inspect("tools/call", "--tool-name", "create_issue_set", "--tool-args-json", preview)
    assert called["structuredContent"]["previewTitles"] == ["[Calc] Halve"]


@pytest.mark.parametrize(
    ("suite", "scenario"),
    [
        *(("2025", name) for name in ("server-initialize", "ping", "tools-list", "dns-rebinding-protection")),
        *(("2026", name) for name in ("tools-list", "dns-rebinding-protection", "http-header-validation")),
    ],
)
def test_conformance(tmp_path, address, suite, scenario):
    package = "@modelcontextprotocol/conformance" if suite == "2025" else "conformance-next"
    version = ["--spec-version", "2026-07-28"] * (suite == "2026")
    assert ", 0 failed" in node(
        tmp_path, f"{package}/dist/index.js", "server", "--url", address, "--scenario", scenario, *version
    )
