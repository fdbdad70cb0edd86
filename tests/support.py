"""Real repositories for tests."""

import asyncio
import os
import random
import shutil
import string
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from depone import api
from depone.api import judge_pull as pull
from depone.packets.commands import evidence

NODE_MODULES = Path(__file__).parent / "toolchains/node_modules"
TOOLS = Path(__file__).parent.parent / ".tools/peers/bin"
SEARCHED = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"], str(TOOLS)])

CALC = "def add(a, b):\n    return a + b\n\n\ndef half(n):\n    return n // 2\n"
FIXED = CALC.replace("n // 2", "n / 2")
BROKEN = CALC.replace("a + b", "a - b")
TESTS = (
    "import pytest\n\nfrom calc import add, half\n\n\n"
    "def test_add():\n    assert add(2, 3) == 5\n\n\n"
    "def test_half():\n    assert half(4) == 2\n"
)
REGRESSION = "\n\ndef test_half_odd():\n    assert half(3) == 1.5\n"
PYPROJECT = '[project]\nname = "calc"\nversion = "1"\n'


class Project:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        if not (root / ".git").exists():
            self.git("init", "-q", "-b", "main")

    def git(self, *args):
        who = ("-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "protocol.file.allow=always")
        done = subprocess.run(["git", *who, *map(str, args)], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """None deletes a file."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self

    def environment(self, with_pytest=True, more=()):
        """A real .venv, which borrows pytest from the suite's own. Returns its site-packages."""
        venv.create(self.root / ".venv", symlinks=True)
        (self.root / ".venv/.gitignore").write_text("*")
        site = next((self.root / ".venv").glob("lib/*/site-packages"))
        shared = Path(sysconfig.get_path("purelib"))
        for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py", *more) * with_pytest:
            for path in {*shared.glob(f"{name}-*"), *shared.glob(name), *shared.glob(f"{name}.py")}:
                (site / path.name).symlink_to(path)
        return site

    def calc(self, files=None):
        self.environment()
        return self.commit({"calc.py": CALC, "tests/test_calc.py": TESTS, "pyproject.toml": PYPROJECT, **(files or {})})

    def check(self, files=None, **options):
        self.write(files or {})
        return Result(api.check(self.root, **{"scan": False, "behaviour": False, **options}))

    def check_untouched(self, files=None, **options):
        """Checks, and asserts that no file of the user's is any different afterwards."""
        before = self.write(files or {})._files()
        result = self.check(**options)
        assert self._files() == before
        return result

    def _files(self):
        paths = [path for path in self.root.rglob("*") if ".git" not in path.parts and path.is_file()]
        return {path: (path.stat().st_size, path.stat().st_ctime_ns) for path in paths if not path.is_symlink()}

    def read(self, files=None, **options):
        return self.check(files, run=False, **options)

    def cli(self, *args, cwd=None, env=None):
        return cli(*args, cwd=cwd or self.root, env=env)


def cli(*args, cwd=None, env=None):
    command = [sys.executable, "-m", "depone", *map(str, args)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, env=os.environ | (env or {}))


def pr(**options):
    """What `depone pr 7` gives on the fake GitHub."""
    request = pull.PrRequest(**{"pull": "7", "scan": False, **options})
    result = Result(asyncio.run(pull.pr(request, print)))
    result.gate = result.assessment.gate
    result.conclusion = result.gate.conclusion
    result.said = " ".join([*(blocker.message for blocker in result.gate.blockers), *result.gate.warnings])
    if not any(finding.blocks for finding in result.assessment.findings) and result.conclusion != "passing":
        assert result.verdict == ("blocked" if result.conclusion == "failing" else "needs_evidence"), result
    return result


def packet(kind, target=None, **options):
    request = evidence.EvidenceRequest(kind=kind, target=target, scan=False, **options)
    return Result(asyncio.run(evidence.evidence(request)))


def policy(text):
    return {".agentic-sdlc.yml": f"schemaVersion: 1\n{text}\n"}


class Result:
    def __init__(self, assessment):
        self.assessment = assessment
        self.verdict = assessment.verdict
        self.rules = {finding.rule for finding in assessment.findings}
        self.json = assessment.model_dump_json()

    def __getitem__(self, id):
        return next(item for item in self.assessment.evidence if item.id == id)

    def all(self, rule):
        return [finding for finding in self.assessment.findings if finding.rule == rule]

    def one(self, rule):
        assert len(self.all(rule)) == 1, self
        return self.all(rule)[0]

    def __repr__(self):
        evidence = [f"{item.id} {item.state}: {item.reason}" for item in self.assessment.evidence if not item.settled]
        return "\n".join([self.verdict, *evidence, *(f"{f.rule}: {f.message}" for f in self.assessment.findings)])


def needs(tool):
    """Skips where a toolchain is missing, except in CI."""
    packages = (NODE_MODULES, NODE_MODULES.parent / "agents/node_modules")
    is_package = tool in ("vitest", "jest", "mocha", "ava", "tsx", "typescript", "opencode-ai") or tool.startswith("@")
    present = any((folder / tool).exists() for folder in packages) if is_package else shutil.which(tool, path=SEARCHED)
    required = os.environ.get("DEPONE_TEST_TOOLCHAINS") == "required" and tool != "cargo"
    return pytest.mark.skipif(not present and not required, reason=f"{tool} is not installed; .ci/run installs it")


RUNNERS = NODE_MODULES.parent / "runners/node_modules"
needs_runners = pytest.mark.skipif(
    not RUNNERS.exists() and os.environ.get("DEPONE_TEST_TOOLCHAINS") != "required",
    reason="tests/toolchains/runners is not installed; .ci/run installs it",
)


def noise(length, seed=1, alphabet=string.ascii_letters + string.digits):
    """Stands in for a secret, so that none is written in this repository."""
    return "".join(random.Random(seed).choices(alphabet, k=length))
