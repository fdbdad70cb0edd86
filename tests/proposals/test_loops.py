"""Each command's loop of proposals, with shell commands as generators and the real engines as judges."""

import json
import re
import shlex
import subprocess

import pytest

from driven import offline
from specified import QUICK, WRONG, shop
from support import CALC, TESTS, needs

pytestmark = [needs("bwrap"), pytest.mark.usefixtures("unmeasured")]
FREE = "\n\ndef free(total):\n    return total > 49\n"
LOOSE = "\n\ndef test_free():\n    from calc import free\n    assert free(50) and not free(20)\n"
BOUNDARY = "from calc import free\n\n\ndef test_boundary():\n    assert not free(49)\n"
FOR = {"holds": True, "because": "It is arithmetic."}
AGAINST = {"holds": False, "because": "It is not."}
CHECKLIST = dict.fromkeys(("mathematicalCore", "stateMachine", "cryptographicPrimitive", "smallStableCore"), FOR)
CHECKLIST |= dict.fromkeys(("environmentGlue", "noSpecification", "evolvingContract", "unboundedLoops"), AGAINST)


def writes(*entries, first="true"):
    """Return the flag for a generator that proposes some entries."""
    command = f"{first} && printf %s {shlex.quote(json.dumps(entries))} > depone-proposals.json"
    return f"--command {shlex.quote(command)}"


def reads(words):
    return f'grep -qF -- {shlex.quote(words)} "$DEPONE_PROMPT"'


def outcome(output):
    """Return a report, and by number what became of each proposal."""
    report = json.loads(output)
    item = next(item for item in report["evidence"] if item["id"] == "proposals")
    said = sorted(item["limitations"], key=lambda sentence: re.findall(r"\d+", sentence.partition(" is ")[0])[::-1])
    assert item["counts"]["proposed"] == item["counts"]["admitted"] + item["counts"]["refused"] == len(said)
    return report, said


def assert_says(said, *expected):
    assert len(said) == len(expected), said
    assert [sentence for sentence, words in zip(said, expected, strict=True) if words not in sentence] == []


def take(project, advice, cwd=None):
    """Run the command that a report prints, and return the paths that it changed."""
    before = project.git("status", "--porcelain", "-uall").splitlines()
    (command,) = re.findall(r"`(git [^`]*apply [^`]+)`", str(advice))
    subprocess.run(command, shell=True, cwd=cwd or project.root, check=True)
    after = project.git("status", "--porcelain", "-uall").splitlines()
    return sorted(line.split()[-1] for line in after if line not in before)


def test_garbage_a_hang_and_an_edit_elsewhere_are_refused_and_cost_no_other_proposal(project, depone):
    project.calc().write({"calc.py": CALC + FREE, "tests/test_calc.py": TESTS + LOOSE})
    mutant = {"path": "calc.py", "before": "total > 49", "after": "total > 30"}
    riskiest = reads('"branches": [{"path": "calc.py", "line": 10, "code": "return total > 49", "changed": true}')
    generators = [
        writes(mutant, mutant | {"after": "total >"}, mutant | {"killed": True}, {"path": 1}, "text", first=riskiest),
        "--command 'echo { > depone-proposals.json'",
        "--command true",
        writes(mutant, first="echo >> calc.py"),
        writes(mutant, first=f"echo >> '{project.root}/calc.py'"),
    ]
    report, said = outcome(depone(f"verify mutants {' '.join(generators)} --format json"))
    assert_says(
        said,
        "1 of generator 1 is admitted",
        "does not compile",
        "does not differ",
        "malformed (path",
        "not a JSON object",
        "generator 2 is refused: depone-proposals.json is not JSON",
        "wrote no depone-proposals.json",
        "and changed calc.py",
        "Read-only file system",
    )
    assert (report["verdict"], report["findings"][0]["after"]) == ("attention", "return total > 30")
    assert (project.root / "calc.py").read_text() == CALC + FREE
    assert take(project, report["recommendedNextActions"]) == [".depone/mutants.json"]
    assert json.loads((project.root / ".depone/mutants.json").read_text()) == [mutant]
    depone("verify mutants --command 'sleep 600' --timeout 0.2", "0 admitted, 1 refused", "timed out", status=1)
    depone("verify mutants --command true --candidates x.json", "does not go with", status=2)
    depone("check --command true", "Add --deep", status=2)
    depone("check --deep --agent nobody", "nobody", status=2)
    depone("check --timeout 60", "none is named", status=2)


def test_a_test_for_a_survivor_has_to_pass_on_the_code_fail_on_the_mutant_and_disturb_nothing(project, depone):
    project.calc().write({"calc.py": CALC + FREE, "tests/test_calc.py": TESTS + LOOSE})
    rigging = BOUNDARY + "\n\ndef test_rig():\n    import calc\n    calc.free = None\n"
    tests = [
        ("tests/test_calc.py", BOUNDARY),
        ("../tests/test_out.py", BOUNDARY),
        ("tests/test_wrong.py", BOUNDARY.replace("not ", "")),
        ("tests/test_blind.py", BOUNDARY.replace("49", "1")),
        ("tests/test_text.py", "def test_text():\n    assert 'total > 49' in open('calc.py').read()\n"),
        ("tests/test_a_rig.py", rigging),
    ]
    entries = [{"mutant": 1, "path": path, "code": code} for path, code in tests]
    line = f"check --deep --no-behaviour --format json {writes(*entries, first=reads('return total >= 49'))}"
    report, said = outcome(depone(line))
    assert_says(said, "not a new", "not the path", "not pass on", "not fail on", "source's text", "whole suite fails")
    assert (report["verdict"], "git apply" in json.dumps(report)) == ("attention", False)


@needs("opencode-ai")
def test_a_real_agent_on_a_scripted_model_closes_the_gap_that_a_mutant_shows(project, home):
    project.calc().write({"calc.py": CALC + FREE, "tests/test_calc.py": TESTS + LOOSE})
    answer = json.dumps([{"mutant": 1, "path": "tests/test_boundary.py", "code": BOUNDARY}])
    steps = [["write", "calc.py", "stray"], ["write", "depone-proposals.json", answer]]
    words = ["depone", "check", "--deep", "--no-behaviour", "--agent", "gemini", "--format", "json"]
    done = offline("gemini", steps, words, project.root, home)
    report, said = outcome(done.stdout or pytest.fail(done.stderr))
    assert_says(said, "admitted: tests/test_boundary.py kills `return total >= 49` at calc.py:10")
    assert "return total >= 49" in done.heard[0]
    assert take(project, report["recommendedNextActions"]) == ["tests/test_boundary.py"]
    assert project.check(deep=True)["tests:mutants"].state == "verified"


def test_a_property_has_to_hold_and_to_kill_a_mutant(project, depone):
    project.calc({".depone/verify.yml": "# Ours.\nproperties: []\n"})
    laws = {"undoes": "add(n, n) - n == n", "is_whole": "isinstance(add(n, n), int)", "grows": "add(n, n) >= n"}
    code = "from calc import add\n\n\ndef test_it():\n    for n in range(-3, 3):\n        assert {}\n"
    entries = [{"path": f"tests/test_{name}.py", "code": code.format(law)} for name, law in laws.items()]
    report, said = outcome(depone(f"verify properties --format json {writes(*entries)}"))
    assert_says(said, "holds, and kills 1 mutant", "is trivial: it kills none of 3", "does not hold")
    assert take(project, report["recommendedNextActions"]) == [".depone/verify.yml", "tests/test_undoes.py"]
    assert (project.root / ".depone/verify.yml").read_text() == '# Ours.\nproperties: ["tests/test_undoes.py"]\n'


def test_a_relation_has_to_run_hold_and_be_put_to_the_test(project, depone, monkeypatch):
    monkeypatch.setattr("depone.core.limits.RELATION_EXAMPLES", 20)
    project.calc({"laws.py": "def size(n: int):\n    return abs(n)\n\n\ndef double(n: int):\n    return 2 * n\n"})
    holds = {"id": "size", "kind": "retrying", "function": "laws.py:size"}
    entries = [
        holds,
        holds | {"id": "again"},
        holds | {"id": "false", "function": "laws:double"},
        holds | {"id": "idle", "inputs": "hypothesis.strategies:none", "allowed": ["TypeError"]},
        holds | {"id": "foreign", "function": "builtins:abs"},
    ]
    report, said = outcome(depone(f"verify relations --format json {writes(*entries)}"))
    assert_says(said, "admitted", "repeats size", "is false", "no input put it to the test", "source file of the")
    take(project, report["recommendedNextActions"])
    depone("verify relations", "1 stood")


def test_a_seed_has_to_reach_something_new_and_the_patch_applies_from_a_folder_below(project, home, monkeypatch):
    code = "import zlib\ndef f(data):\n    if zlib.crc32(data) == 907060870:\n        raise KeyError\n"
    project.calc({"lock.py": code})
    seeds = [{"hex": b"hello".hex()}, {"text": "hello"}, {"text": "a", "target": "other"}]
    flag = writes(*({"target": "lock:f"} | seed for seed in seeds))
    below = project.root / "tests"
    done = project.cli("verify", "fuzz", "lock:f", "--budget=1", "--format=json", *shlex.split(flag), cwd=below)
    report, said = outcome(done.stdout)
    assert_says(said, "admitted: b'hello' reaches", "reaches nothing new", "no target other")
    assert (done.returncode, report["findings"][0]["rule"]) == (1, "fuzz.crash")
    (kept,) = take(project, report["recommendedNextActions"], below)
    assert (kept.startswith(".depone/seeds/lock_f/"), (project.root / kept).read_bytes()) == (True, b"hello")


def test_a_contract_has_to_be_proved_and_false_for_a_mutant_and_then_starts_by_itself(project, depone):
    code = "def size(n: int) -> int:\n    return n if n > 0 else -n\n\n\ndef one(n: int) -> int:\n    return 1\n"
    project.calc({"sums.py": code, ".depone/verify.yml": "proofs:\n  - id: size  # Ours.\n    function: sums:size\n"})
    size = {"id": "size", "function": "sums.py:size", "checklist": CHECKLIST, "post": ["_ >= 0"]}
    entries = [
        size | {"checklist": CHECKLIST | {"environmentGlue": FOR}},
        size | {"post": ["_ > 0"]},
        size | {"id": "one", "function": "sums.py:one", "post": ["True"]},
        size,
    ]
    report, said = outcome(depone(f"verify prove --format json {writes(*entries)}"))
    assert_says(said, "No proof applies", "is false, or", "one is trivial", "admitted: size is proved")
    assert take(project, report["recommendedNextActions"]) == [".depone/verify.yml", "sums.py"]
    assert "# Ours." in (project.root / ".depone/verify.yml").read_text()

    project.commit().write({"sums.py": (project.root / "sums.py").read_text().replace("-n", "n")})
    assert "proof.refuted" not in project.check().rules
    depone("task start 'Simplify size' --allow sums.py --risk high")
    result = project.check({".depone/verify.yml": None})
    assert (result["proof:size"].state, result.one("proof.refuted").path) == ("failed", "sums.py")


def test_an_attack_has_to_reproduce_and_becomes_a_criterion(project, depone):
    # An object's address differs from one process to the next.
    odd_cases = (
        "    if title == '?':\n        return str(id(slugify))\n    if title == '!':\n        open('log', 'w')\n"
    )
    moody = WRONG.replace("    return", odd_cases + "    return")
    shop(project, QUICK)
    depone(f"fanout race slug -n 1 --command {shlex.quote(f'printf %s {shlex.quote(moody)} > shop/text.py')}")
    entries = [
        {"call": "slugify('a_b')", "returns": "a-b"},
        {"call": "slugify('A')", "returns": "a"},
        {"call": "slugify('?')", "returns": ""},
        {"call": "slugify('!')", "returns": ""},
        {"call": "slugify('a' * 400)", "returns": "a" * 400},
        {"call": "__import__('os')", "raises": "ValueError"},
    ]
    flag = writes(*entries, first=f"grep -q log shop/text.py && {reads('blastRadius')}")
    report = json.loads(depone(f"fanout challenge --format json {flag}"))
    said = [proposal["reason"] for proposal in report["proposals"]["items"]]
    assert_says(said, "the generator says", "champion holds", "twice", "stopped", "no answer", "not known")
    assert (report["verdict"], [attack["input"] for attack in report["attacks"]]) == ("attention", ["slugify('a_b')"])
    assert take(project, f"`{report['proposals']['command']}`") == ["specs/slug.md", "tests/specs/test_spec_slug.py"]
    depone("spec check", "2 to pass")
