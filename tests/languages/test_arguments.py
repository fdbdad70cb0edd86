"""A runner's options keep their values, so that no value becomes a filter that leaves every test out."""

import json
import subprocess

import pytest

from depone.languages.go.runner import can_narrow
from depone.languages.javascript.framework import PROBES
from support import needs

REWRITE = """
const [probe, script, ...args] = process.argv.slice(1);
const orders = { selected: [`${process.cwd()}/test/a.js`] };
console.log(JSON.stringify(require(probe).startedBy(script, args).rewrite(args, "out", orders)));
"""


@needs("node")
@pytest.mark.parametrize(
    ("script", "line", "expected"),
    [
        (
            "jest/bin/jest.js",
            "--maxWorkers 2 -w 50% --testTimeout 9000",
            r"test/a\.js$ --maxWorkers 2 -w 50% --testTimeout 9000 --",
        ),
        (
            "jest/bin/jest.js",
            "--watchAll false --reporters default jest-junit --ci -b 1",
            r"test/a\.js$ --ci --passWith",
        ),
        ("jest/bin/jest.js", "--cacheDirectory tmp", "--cacheDirectory tmp --passWith"),
        ("vitest/vitest.mjs", "run --pool forks --retry 2", "run test/a.js --pool forks --retry 2 --"),
        (
            "tsx/dist/cli.mjs",
            "--test --test-shard 1/2 --disable-warning DEP0040",
            "1/2 --disable-warning DEP0040 ./test/a.js",
        ),
    ],
)
def test_a_value_stays_with_its_option(script, line, expected):
    command = ["node", "-e", REWRITE, PROBES / "depone_frameworks.cjs", script, *line.split()]
    assert expected in " ".join(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))


@pytest.mark.parametrize("line", ["-coverpkg ./... ./...", "./... -args -update", "--run Half ./...", "./a"])
def test_go_narrows_only_a_command_whose_meaning_stays(line):
    assert (can_narrow(line.split()), can_narrow(["-race", "-coverpkg=./...", "./..."])) == (False, True)
