import json
import shutil
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.core.errors import DeponeError
from depone.policy import jsonc
from depone.setup.commands.init import InitRequest, init
from support import SEARCHED, noise

PLACES = {
    "claude": (".mcp.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "copilot": (".mcp.json", "mcpServers"),
    "vscode": (".vscode/mcp.json", "servers"),
    "gemini": (".gemini/settings.json", "mcpServers"),
    "qwen": (".qwen/settings.json", "mcpServers"),
    "opencode": ("opencode.json", "mcp"),
}
KEYS = st.sampled_from(["servers", "a", "//", '"{', "界"])
VALUES = st.recursive(st.integers() | KEYS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=8)


@pytest.fixture(autouse=True)
def _on_path(monkeypatch):
    monkeypatch.setenv("PATH", SEARCHED)
    monkeypatch.setenv("GITHUB_TOKEN", noise(40))


@pytest.mark.parametrize("client", PLACES)
def test_it_shows_then_merges_once_and_keeps_what_is_there(project, client):
    name, key = PLACES[client]
    old = (
        f'# mine\n[{key}.other]\ncommand = "x"'
        if client == "codex"
        else json.dumps({"a": 1, key: {"other": {"command": "x"}}})
    )
    file = project.write({name: old}).root / name

    def run(write):
        return init(InitRequest(client=client, path=project.root, write=write)).files[0]

    assert (run(False).state, "other" in run(False).addition, file.read_text()) == ("proposed", False, old)
    assert [run(True).state, run(True).state] == ["written", "present"]
    servers = (tomllib if client == "codex" else json).loads(file.read_text())[key]
    entry = servers["depone"]
    assert servers["other"] == {"command": "x"}
    assert (entry["command"] if client == "opencode" else [entry["command"], *entry["args"]]) == ["depone", "mcp"]
    assert noise(40) not in file.read_text()


def test_comments_line_ends_links_and_permissions_stay(project, tmp_path):
    old = '\ufeff{\r\n\t// "servers": {}\r\n\t"x": {"servers": {}},\r\n\t"servers": { /* 我的 */ "a": {},},\r\n}\r\n'
    (real := tmp_path / "shared.json").write_bytes(old.encode())
    real.chmod(0o600)
    (project.root / ".vscode").mkdir()
    (project.root / ".vscode/mcp.json").symlink_to(real)
    assert project.cli("init", "--client", "vscode", "--write", "--skill", "--read-only").returncode == 0
    new, at = real.read_bytes().decode(), old.index(" /*")
    assert (new.startswith(old[:at]), new.endswith(old[at:]), new.count("\n") == new.count("\r\n")) == (
        True,
        True,
        True,
    )
    assert jsonc.parse(new[1:])["servers"]["depone"]["args"] == ["mcp", "--read-only"]
    assert real.stat().st_mode & 0o777 == 0o600
    assert (project.root / ".agents/skills/depone-review/SKILL.md").read_text().startswith("---\nname: depone-review")


@pytest.mark.parametrize(
    ("client", "old"),
    [
        *(
            ("claude", text)
            for text in ("{broken", "[]", '{"mcpServers": []}', '{"mcpServers": null}', "{}".encode("utf-16"))
        ),
        ("codex", "mcp_servers = {other = {}}\n"),
    ],
)
def test_a_file_that_cannot_be_merged_is_left_alone(project, client, old):
    file = project.write({PLACES[client][0]: old}).root / PLACES[client][0]
    before = file.read_bytes()
    with pytest.raises(DeponeError):
        init(InitRequest(client=client, path=project.root, write=True))
    assert file.read_bytes() == before


@given(st.dictionaries(KEYS, VALUES), st.none() | st.dictionaries(KEYS, VALUES), st.sampled_from([None, 2, "\t"]))
def test_adding_a_member_changes_nothing_else(data, servers, indent):
    data = {key: value for key, value in data.items() if key != "servers"} | (
        {} if servers is None else {"servers": servers}
    )
    added = jsonc.add(json.dumps(data, indent=indent), ("servers", "new"), {"args": [1]})
    assert json.loads(added) == data | {"servers": {**(servers or {}), "new": {"args": [1]}}}
    assert json.loads(jsonc.remove(added, ("servers", "new"))) == data | {"servers": servers or {}}
    for key in data:
        assert json.loads(jsonc.remove(json.dumps(data, indent=indent), (key,))) == {
            k: data[k] for k in data if k != key
        }


def test_doctor_warns_of_a_token_that_the_peer_left(project, tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    (tmp_path / ".agentic-sdlc-mcp.json").write_text(json.dumps({"githubToken": noise(40), "githubOwner": "a"}))
    said = project.cli("doctor", env={"HOME": str(tmp_path)}).stdout
    assert ("holds a token in plain text" in said, noise(40) in said) == (True, False)
    (tmp_path / ".agentic-sdlc-mcp.json").write_text('{"githubToken": ""}')
    assert "old token" not in project.cli("doctor", env={"HOME": str(tmp_path)}).stdout


@pytest.fixture
def bare_machine(home, tmp_path, monkeypatch):
    """A PATH that has Git and Depone, and no agent's client. It is the folder in which a test can put one."""
    (folder := tmp_path / "bin").mkdir()
    for program in ("git", "depone", "depone-hook"):
        (folder / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(folder))
    return folder


def test_it_finds_the_clients_and_sets_all_up_in_one_step(project, home, bare_machine):
    def run(**options):
        return init(InitRequest(path=project.root, **options))

    with pytest.raises(DeponeError, match="none was found"):
        run()
    project.commit({"CLAUDE.md": "Be brief.", ".gemini/settings.json": "["})
    (home / ".codex").mkdir()
    (bare_machine / "opencode").touch(0o755)
    with pytest.raises(DeponeError, match="not valid"):
        run(write=True)
    assert project.git("status", "--short") == ""

    project.commit({".gemini/settings.json": "{}"})
    offer = run()
    assert [one.client for one in offer.found] == ["claude", "codex", "gemini", "opencode"]
    assert ({file.state for file in offer.files}, project.git("status", "--short")) == ({"proposed"}, "")
    assert {file.part for file in offer.files} == {"server", "hooks", "skill"}
    written = run(write=True).files
    assert [(file.path, file.state) for file in written] == [(file.path, "written") for file in offer.files]
    assert {file.state for file in run().files} == {"present"}
    assert len(run(remove=True).files) == 5


def test_its_own_files_need_no_test_and_no_look(project, bare_machine):
    project.commit({"calc.py": "x = 1\n"})
    for client in PLACES:
        init(InitRequest(client=client, path=project.root, write=True, hooks=True, skill=True))
    result = project.read()
    assert (result.verdict, result.rules) == ("ready", set())


def test_it_speaks_of_no_policy_where_there_is_none(project, bare_machine):
    report = init(InitRequest(path=project.write({".coder-config.yaml": "project:\n  name: shop\n"}).root))
    assert (report.files, "nothing was imported" in report.next_steps[0]) == ((), True)
