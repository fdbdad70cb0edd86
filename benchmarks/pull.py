"""Counts what `depone pr` asks of the fake GitHub at 100 ms a request. Exits 1 if a target is missed."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from fake_github import Hub, graph
from fake_github.contract import description
from fake_github.world import CHANGE

POLICY = "schemaVersion: 1\nreview:\n  requireIssueLink: true\n"
# The peak is read in the child itself: Linux would otherwise count the fake's memory, from before the exec.
MEASURED = (
    "import atexit, sys; from depone.cli import main;"
    "atexit.register(lambda: print(open('/proc/self/status').read(), file=sys.stderr)); main()"
)


def ask(hub: Hub, folder: str) -> tuple[dict, float]:
    hub.log.clear()
    env = os.environ | hub.env | {"XDG_CACHE_HOME": folder}
    command = [sys.executable, "-c", MEASURED, "pr", "7", "--no-scan", "--format", "json"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=True)
    return json.loads(done.stdout), int(done.stderr.partition("VmHWM:")[2].split()[0]) / 1000


def report(name: str, measured: float, most: float) -> bool:
    print(f"{'ok  ' if measured <= most else 'MISS'} {name}: {measured:g} (at most {most:g})")
    return measured <= most


def typical(hub: Hub, folder: str, name: str) -> list[bool]:
    result, _ = ask(hub, folder)
    assert result["verdict"] == "ready", result["gate"]
    met = [report(f"{name}, rounds", hub.rounds(), 3), report(f"{name}, requests", len(hub.log), 18)]
    ask(hub, folder)
    others = sum(exchange.status != 304 for exchange in hub.asked("", "GET"))
    return [*met, report(f"{name}, asked again, REST replies that are not 304", others, 0)]


def main() -> None:
    graph.schema(), description()
    with closing(Hub()) as hub, tempfile.TemporaryDirectory() as folder:
        hub.latency, hub.validate = 0.1, False
        met = typical(hub, folder, "no policy")
        hub.issue(3)
        hub.teams["acme/core"] = ["alice"]
        hub.classic["require_code_owner_reviews"] = True
        hub.propose(base={".agentic-sdlc.yml": POLICY, ".github/CODEOWNERS": "* @acme/core\n"}, body="Part of #3")
        met += typical(hub, folder, "policy, owning team and linked issue")
        hub.advance({"README.md": "Later\n"})
        met += typical(hub, folder, "the same, after the base has moved")
        body = "".join(f"def f{n}(x):\n    return x + {n}\n\n\n" for n in range(10))
        hub.propose({**CHANGE, **{f"pkg/{n // 50}/m{n}.py": f"# {n}\n{body}" for n in range(2998)}})
        hub.listed(hub.pull)
        result, megabytes = ask(hub, folder)
        assert (result["verdict"], result["changedFiles"]) == ("ready", 3000), result["gate"]
        met += [report("3,000 files, rounds", hub.rounds(), 7), report("3,000 files, MB", round(megabytes), 200)]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
