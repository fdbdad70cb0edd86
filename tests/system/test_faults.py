import dataclasses
import platform
import re
import tempfile
from pathlib import Path

import pydantic
import pytest

from depone import __version__, cli
from depone.governance.commands import replay
from depone.mcp.tools import TOOLS
from depone.system import faults
from served import call
from support import noise

TOKEN = "ghp_" + noise(36)
PLAIN_WORDS = {"DEPLOY_TOKEN": "correct horse", "PGPASSWORD": "battery staple"}


@pytest.fixture(autouse=True)
def _as_a_user_runs_it(tmp_path, monkeypatch):
    monkeypatch.delenv("DEPONE_DEBUG")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name, value in PLAIN_WORDS.items():
        monkeypatch.setenv(name, value)


def go_wrong(*_):
    raise LookupError(f"No row for {TOKEN}, {' or '.join(PLAIN_WORDS.values())} in 购物车")


def named_log(message):
    # Markdown escapes the underscores of a path.
    return Path(re.search(r"The details are in (.+\.log)$", message.strip())[1].replace("\\_", "_"))


def assert_useful_and_harmless(message, where):
    file = named_log(message)
    text = file.read_text(encoding="utf-8")
    versions = (f"Depone {__version__}", platform.python_version(), f"pydantic {pydantic.VERSION}")
    for part in (where, *versions, "in go_wrong", "LookupError: No row for [redacted]", "购物车"):
        assert part in text
    for secret in (TOKEN, *PLAIN_WORDS.values(), "my-argument"):
        assert secret not in text + message
    assert file.stat().st_mode & 0o077 == 0


def test_a_fault_on_the_command_line_names_its_log(monkeypatch, capsys):
    monkeypatch.setattr(replay, "replay", go_wrong)
    assert cli.run(["replay", "my-argument"]) == 2
    message = capsys.readouterr().err
    assert "Traceback" not in message
    assert_useful_and_harmless(message, "depone replay")


def test_a_fault_in_a_tool_names_its_log(monkeypatch):
    monkeypatch.setitem(TOOLS, "plan_from_context", dataclasses.replace(TOOLS["plan_from_context"], run=go_wrong))
    reply = call("plan_from_context", {"goal": "my-argument"})
    assert reply.failed
    assert_useful_and_harmless(reply.text, "the MCP tool plan_from_context")


def test_only_the_newest_logs_are_kept(tmp_path):
    for _ in range(22):
        newest = named_log(faults.log(ValueError(), "depone"))
    assert newest.exists()
    assert len(list((tmp_path / "state/depone/faults").iterdir())) == 20


def test_the_log_goes_elsewhere_or_is_given_up_when_its_folder_cannot_be_made(tmp_path, monkeypatch):
    (tmp_path / "state").write_text("A file is in the way.")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert named_log(faults.log(ValueError(), "depone")).parent == tmp_path
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "state"))
    assert "DEPONE_DEBUG=1" in faults.log(ValueError(), "depone")
