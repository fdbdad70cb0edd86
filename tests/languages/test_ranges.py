import json
import random
import shutil
import subprocess
from pathlib import Path

from depone.languages.javascript.ranges import satisfies
from support import needs

ASK_NPM = """
const semver = require(require.resolve('semver', { paths: [process.argv[1]] }));
const cases = JSON.parse(require('fs').readFileSync(0, 'utf8'));
console.log(JSON.stringify(cases.map(([version, range]) => semver.satisfies(version, range))));
"""


@needs("npm")
def test_ranges_mean_what_they_mean_to_npm():
    chance = random.Random(1)

    def numbers(count):
        return ".".join(str(chance.randrange(3)) for _ in range(count))

    def comparator():
        bound = chance.choice([numbers(1), numbers(2), numbers(3), numbers(1) + ".x", "*"])
        return chance.choice(["", "^", "~", ">", ">= ", "<", "<=", "="]) + bound

    def a_range():
        shapes = [comparator(), f"{comparator()} {comparator()}", f"{comparator()} || {comparator()}"]
        return chance.choice([*shapes, f"{numbers(2)} - {numbers(2)}"])

    cases = [(numbers(3), a_range()) for _ in range(3000)]
    npm = Path(shutil.which("npm")).resolve().parent
    said = subprocess.run(["node", "-e", ASK_NPM, npm], input=json.dumps(cases), capture_output=True, text=True)
    expected = json.loads(said.stdout)
    assert [case for case, answer in zip(cases, expected, strict=True) if satisfies(*case) != answer] == []


def test_a_tag_or_an_address_is_no_range():
    assert {satisfies("1.0.0", wanted) for wanted in ("latest", "file:a.tgz", "workspace:^", "user/repo#v1")} == {None}
