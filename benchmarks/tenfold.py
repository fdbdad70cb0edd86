"""Each limit at ten times its size, under a cap on memory and time. Exits 1 unless each answer names it."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from pull import MEASURED
from server import HELLO

from depone.core import limits
from depone.hook import PAYLOAD_BYTES
from driven import scripted
from fake_github import Fault, Hub
from fake_github.world import CHANGE
from support import Project, noise

MOST_BYTES, MOST_SECONDS = 1024 * limits.MIB, 60
DEPONE = [sys.executable, "-c", MEASURED]
CHECK = ("check", "--no-run", "--enforce")


def capped(name, project, words, status, says, data=b"", program=DEPONE):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))

    began = time.monotonic()
    command = [*program, *words]
    done = subprocess.run(
        command, cwd=project.root, input=data, capture_output=True, preexec_fn=cap, timeout=MOST_SECONDS
    )
    said = " ".join((done.stdout + done.stderr).decode().split())
    met = done.returncode == status and says in said
    peak = int(said.rpartition("VmHWM: ")[2].split()[0]) // 1024
    print(f"{'ok  ' if met else 'MISS'} {name}: {time.monotonic() - began:.1f} s, {peak} MiB", flush=True)
    if not met:
        print(done.returncode, said[:1500])
    return met, done.stdout


def policies(project):
    values = "1" * 10 * limits.POLICY_VALUES
    for name, text, says in (
        ("bytes", "#" * 10 * limits.POLICY_BYTES, "65,536"),
        ("depth", f"a: {'[' * 10 * limits.POLICY_DEPTH}{']' * 10 * limits.POLICY_DEPTH}", "20 levels"),
        ("values", f"a: [{','.join(values)}]", "2,000"),
        ("aliases", f"a: &a b\nc: [{'*a,' * 10 * limits.POLICY_ALIASES}]", "20 aliases"),
    ):
        project.write({".agentic-sdlc.yml": f"schemaVersion: 1\n{text}\n"})
        yield capped(f"policy, {name}", project, ["policy", "validate"], 1, says)


def documents(project):
    large = "x" * 99 + "\n"
    large *= 10 * limits.PACKET_BYTES // len(large)
    project.write({"packet.json": json.dumps(large)})
    yield capped("packet", project, ["diff", "packet.json", "packet.json"], 2, "limit")
    project.write({"packet.json": None, "specs/a.md": f"---\nid: a\ncriteria: []\n---\n{large}"})
    yield capped("spec", project, ["spec", "check"], 1, "limit")
    project.write({"specs/a.md": None, ".depone/tasks/a-20260101/task.md": f"---\nid: a-20260101\n---\n{large}"})
    yield capped("task file", project, ["task", "resume"], 2, "limit")


def changes(project):
    project.write({"large.py": "A = 1\n" * (10 * limits.SCANNED_BYTES // 6)})
    yield capped("a file's text", project, CHECK, 3, "2 MiB")
    project.write({"large.py": None})
    rows = (f"M 100644 :1 d{number % 700}/{number}.py\n" for number in range(10 * limits.CHANGED_FILES))
    stream = "blob\nmark :1\ndata 1\na\ncommit refs/heads/many\ncommitter T <t@localhost> 0 +0000\ndata 0\nfrom main\n"
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=project.root, input=stream + "".join(rows), text=True, check=True
    )
    yield capped("changed files", project, [*CHECK, "--head", "many"], 2, "50,000")


def markdown(project):
    folder = "/".join(["f" * 250] * 10)
    project.write({f"{folder}/{number}.py": f'A = "ghp_{noise(36, number)}"\n' for number in range(200)})
    met, page = capped("Markdown", project, [*CHECK, "--format", "markdown"], 1, "Left out for length")
    yield met and len(page.decode()) <= limits.MARKDOWN_CHARACTERS, page


def pulls(project):
    with closing(Hub()) as hub:
        hub.validate = False
        os.environ.update(hub.env, XDG_CACHE_HOME=str(project.root / ".git/cache"))
        hub.propose(CHANGE | {f"pkg/{n // 50}/m{n}.py": f"A = {n}\n" for n in range(10 * limits.PULL_FILES)})
        hub.listed(hub.pull)
        yield capped("files of a pull request", project, ["pr", "7", "--enforce"], 3, "3,000")
        hub.propose()
        hub.faults.append(Fault("/files", stall=10 * limits.GITHUB_SECONDS))
        yield capped("seconds to collect it", project, ["pr", "7", "--enforce"], 3, "30 s")


def streams(project):
    hook = [sys.executable, "-c", MEASURED.replace("depone.cli", "depone.hook")]
    event = json.dumps({"tool_name": "Bash", "tool_input": {"command": "x" * 10 * PAYLOAD_BYTES}}).encode()
    yield capped("hook payload", project, ["claude"], 2, "16 MiB", event, hook)
    calls = ({"method": "initialize", "params": HELLO}, {"method": "x" * 10 * limits.MCP_REQUEST_BYTES})
    lines = "".join(json.dumps({"jsonrpc": "2.0", "id": at, **call}) + "\n" for at, call in enumerate(calls))
    yield capped("MCP request", project, ["mcp"], 0, "over the limit", lines.encode())
    agent = scripted([["write", "a.md", "a"], ["raw", "x" * 1024, 10 * limits.ACP_LINE_BYTES // 1024]])
    yield capped("ACP line", project, ["agent", "run", "Edit", "--enforce", "--", *agent], 3, "over the limit")


if __name__ == "__main__":
    os.environ["DEPONE_NO_SCAN"] = "1"
    results = []
    for group in (policies, documents, changes, markdown, pulls, streams):
        with tempfile.TemporaryDirectory() as place:
            results += [met for met, _ in group(Project(Path(place)).commit({"README.md": "# Notes\n"}))]
    sys.exit(not all(results))
