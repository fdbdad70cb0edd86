"""Measures the CPU time of the hook and of the help or, on any clones, the refusals of their everyday commands."""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml
from pull import report

from depone.guard.decide import Ruling
from depone.setup.collect.hooks import beside_depone
from guarded import objection, start
from support import Project

PUBLISHING = re.compile(r"publish|release|deploy|upload", re.I)
EVENTS = {
    "an edit": ("Edit", {"file_path": "src/7/7.py"}, 2.5),
    "a refused edit": ("Edit", {"file_path": "lib/new.py"}, 2.5),
    "a shell command": ("Bash", {"command": "cd src && pytest -q 2>&1 | tee 7/log.txt; git diff --stat"}, 5),
}


def cpu(command: list[str], folder: Path, data: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, input=data, text=True, capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def speed(files: int) -> Iterator[bool]:
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder)).commit({f"src/{n % 200}/{n}.py": "" for n in range(files)})
        start(project, "Add a greeting", "src/**")
        for name, (tool, arguments, target) in EVENTS.items():
            data = json.dumps({"cwd": folder, "tool_name": tool, "tool_input": arguments})
            commands = [beside_depone(), "claude"], [sys.executable, "-c", "pass"]
            ratios = [cpu(commands[0], project.root, data) / cpu(commands[1], project.root, "") for _ in range(41)]
            yield report(
                f"{name}, {files:,} files, against python -c pass", round(statistics.median(ratios), 2), target
            )


def help_cost() -> bool:
    ours = [sys.executable, "-m", "depone", "--help"]
    empty = [sys.executable, "-c", "import cyclopts; cyclopts.App(name='empty')(['--help'])"]
    ratio = statistics.median(cpu(ours, Path(), "") / cpu(empty, Path(), "") for _ in range(21))
    return report("depone --help, against an empty program's", round(ratio, 2), 1.5)


def commands(root: Path) -> Iterator[str]:
    """Each step of its Linux workflows, and each command of its contributor docs."""
    for file in root.glob(".github/workflows/*.y*ml"):
        for name, job in yaml.safe_load(file.read_text()).get("jobs", {}).items():
            for step in job.get("steps", []):
                windows = re.search("windows|pwsh|powershell|cmd|python", f"{job.get('runs-on')} {step.get('shell')}")
                if "run" in step and not windows and not PUBLISHING.search(f"{file.name} {name} {step.get('name')}"):
                    yield re.sub(r"\$\{\{.*?\}\}", "value", str(step["run"]), flags=re.S).strip()
    for file in root.glob("**/*"):
        if (
            re.search("contributing", str(file), re.I)
            and file.suffix in (".md", ".rst")
            and not PUBLISHING.search(file.name)
        ):
            text = file.read_text().replace("\\\n", " ")
            blocks = re.findall(r"```(?:sh|bash|shell)\n(.*?)```", text, re.S)
            lines = [*re.findall(r"^\s*\$ (.+)", text, re.M), *(line.strip() for b in blocks for line in b.split("\n"))]
            yield from (re.sub(r"<[\w -]+>", "value", line) for line in lines if line and line[0] not in "#$")


def refusals(clones: list[str]) -> bool:
    """Judge each distinct command of some clones, with no task open. None of them is run."""
    seen: dict[str, Ruling | None] = {}
    for clone in clones:
        project = Project(Path(clone).resolve())
        for command in commands(project.root):
            if command not in seen:
                seen[command] = objection(project, "Bash", command=command)
    refused = asked = 0
    for command, ruling in seen.items():
        if ruling is None:
            continue
        if ruling.question:
            asked += 1
        else:
            refused += 1
        print(f"{'asked' if ruling.question else 'refused'}, {ruling.rule}: {ruling.reason[:100]} {command[:200]!r}")
    print(f"asked about {asked} of {len(seen)}, which a client that cannot ask refuses too")
    name = f"refused, {refused} of {len(seen)} distinct commands, in per cent"
    return report(name, round(100 * refused / len(seen), 2), 1) and len(seen) >= 300


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.exit(not all([refusals(sys.argv[1:])] if sys.argv[1:] else [help_cost(), *speed(10), *speed(50_000)]))
