"""`verify relations`, `fuzz`, `behaviour` and `prove`, with the real engines on real projects."""

import json
import shutil
from pathlib import Path

import pytest

from depone.core.errors import DeponeError
from depone.deep.collect import engine_job
from depone.deep.commands.inquire import InquiryRequest, inquire
from depone.languages.python.definitions import altered
from support import CALC, Result, needs, policy


def ask(project, instrument, files=None, budget=60, **options):
    project.write(files or {})
    request = InquiryRequest(instrument=instrument, path=project.root, budget=budget, **options)
    return Result(inquire(request, print, print))


def catalogue(**sections):
    return {".depone/verify.yml": json.dumps(sections)}


def states(result, kind):
    return {item.id.rpartition(":")[2]: item.state for item in result.assessment.evidence if item.kind == kind}


LAWS = """
from hypothesis import strategies as st
def total(numbers: list[int]): return sum(numbers)
def first(numbers: list[int]): return numbers[:1]
def double(n: int): return 2 * n
def halve(n): return n // 2
def lossy(n): return min(n // 2, 1000)
def refuse(n: int): raise KeyError(n)
short = st.lists(st.integers(), max_size=1)
"""


def test_each_kind_of_relation_can_stand_and_can_break_and_an_untested_one_is_no_pass(project):
    rows = {
        "sum-order": ("reordering", "total", {}, "verified"),
        "first-order": ("reordering", "first", {}, "failed"),
        "sum-split": ("splitting", "total", {}, "verified"),
        "first-split": ("splitting", "first", {}, "failed"),
        "first-again": ("retrying", "first", {}, "verified"),
        "double-again": ("retrying", "double", {}, "failed"),
        "back": ("round-trip", "double", {"inverse": "laws:halve"}, "verified"),
        "lossy": ("round-trip", "double", {"inverse": "laws.py:lossy"}, "failed"),
        "too-short": ("reordering", "first", {"inputs": "laws:short"}, "unverified"),
        "refused": ("retrying", "refuse", {"allowed": ["LookupError"]}, "unverified"),
        "misspelt": ("retrying", "totl", {}, "unverified"),
    }
    listed = [{"id": id, "kind": kind, "function": f"laws:{f}", **more} for id, (kind, f, more, _) in rows.items()]
    result = ask(project.calc(), "relations", {"laws.py": LAWS, **catalogue(relations=listed)})
    assert (result.verdict, states(result, "relation")) == ("blocked", {id: row[3] for id, row in rows.items()})
    found = [(f.path, f.line, f.message) for f in result.all("relations.broken")]
    assert ("laws.py", 5, "lossy: 1001 gives 1001; there and back, it gives 1000") in found


PARSER = """
def parse(text: str):
    if text[:1] == "a":
        raise ValueError("a proper refusal")
    if text[:1] == "b":
        return {}[text]
    if text[:1] == "c":
        return {}[text[1:]]
    if text[:1] == "d":
        return share(len(text))
def share(n):
    return n / 0
"""


def test_crashes_are_told_apart_by_stack_and_replayed_until_mended_while_the_corpus_grows(project):
    files = {
        "parser.py": PARSER,
        **catalogue(fuzz=[{"id": "p", "function": "parser:parse", "allowed": ["ValueError"]}]),
    }
    result = ask(project.calc(), "fuzz", files, budget=2)
    found = sorted((f.message.split(":")[1].strip(), f.path) for f in result.all("fuzz.crash"))
    assert (result.verdict, found) == ("blocked", [("KeyError", "parser.py"), ("ZeroDivisionError", "parser.py")])
    before = result["target:p"].counts["corpus"]
    result = ask(
        project,
        "fuzz",
        {"parser.py": PARSER.replace("{}[", "str(").replace("t]", "t)").replace(":]]", ":])").replace("/ 0", "")},
        budget=1,
    )
    assert (result.verdict, result["target:p"].counts["corpus"] >= before > 3) == ("ready", True)


@pytest.mark.usefixtures("any_temporary_folder")
def test_a_seed_is_admitted_only_if_it_reaches_something_new_and_its_crash_is_remembered(project, tmp_path):
    code = "import zlib\ndef f(data):\n    if zlib.crc32(data) == 907060870:\n        raise KeyError\n"
    (seeds := tmp_path / "seeds").mkdir()
    for word in ("hello", "dull", "duller", "dullest"):
        (seeds / word).write_text(word)
    options = {"names": ("lock.py:f",), "budget": 1}
    result = ask(project.calc(), "fuzz", {"lock.py": code}, seeds=(seeds,), **options)
    assert (result["target:lock.py:f"].counts["seedsAdmitted"], result.one("fuzz.crash").line) == (2, 4)
    shutil.rmtree(next(project.root.glob(".git/depone/fuzz/*/corpus")))
    assert "b'hello'" in ask(project, "fuzz", **options).one("fuzz.crash").message


def test_a_crash_that_does_not_replay_and_a_target_that_cannot_be_called_are_unverified(project):
    code = "seen = []\ndef f(data):\n    seen.append(1)\n    assert len(seen) < 9 or not data\ndef g(a, b): pass\n"
    result = ask(project.calc(), "fuzz", {"moody.py": code}, names=("moody:f", "moody:g"), budget=1)
    assert (result.verdict, result.rules) == ("needs_evidence", set())
    assert ("replayed" in result["target:moody:f"].reason, "TypeError" in result["target:moody:g"].reason) == (
        True,
    ) * 2


OLD = '''
import dataclasses, os, random
_RATE = 5
@dataclasses.dataclass
class Box:
    size: int
def kept(box: Box, more=1):
    return Box(box.size + more) if isinstance(box, Box) else None
def needle(n: int) -> int:
    return n
def taxed(n: int) -> int:
    return n * _RATE
def in_place(items: list[int]):
    return sorted(items)
def wipe(n: int):
    os.remove(VICTIM)
def lucky(n: int):
    return random.SystemRandom().random()
def hidden(n: int):
    return 1
def untouched(n):
    """Old words."""
'''
NEW = (
    OLD.replace("box.size + more", "more + box.size")
    .replace("    return n\n", "    return n if 3 * n + 1 != 22_222_222 else 0\n")
    .replace("_RATE = 5", "_RATE = 6")
    .replace("return sorted(items)", "items.sort()\n    return items")
    .replace("os.remove", "os.unlink")
    .replace("random()", "random() + 0")
    .replace("    return 1\n", "    if os.environ.get('NEVER_SET'):\n        return 2\n    return 1\n")
    .replace("Old words", "New words")
)


def test_old_against_new_gives_an_input_and_never_passes_what_it_could_not_compare(project, tmp_path):
    (victim := tmp_path / "victim").touch()
    tail = f"VICTIM = {str(victim)!r}\n"
    project.calc({"src/shop/__init__.py": "", "src/shop/core.py": OLD + tail})
    result = ask(project, "behaviour", {"src/shop/core.py": NEW + tail}, budget=3)
    assert states(result, "function") == {
        "kept": "verified",
        **dict.fromkeys(("needle", "taxed", "in_place"), "failed"),
        **dict.fromkeys(("wipe", "lucky", "hidden"), "unverified"),
    }, result
    assert any("needle(7407407)" in f.message and "CrossHair" in f.message for f in result.all("behaviour.differs"))
    assert (victim.exists(), result["behaviour:pilot"].reason.endswith("4 of 7 functions settled: adopt.")) == (
        True,
    ) * 2


def test_old_against_new_compares_methods_on_the_arguments_of_the_tests(project):
    box = (
        "class Box:\n    def __init__(self, n):\n        self.n = n\n\n    def big(self):\n        return self.n > 9\n"
    )
    tests = "from box import Box\n\n\ndef test_big():\n    assert Box(20).big()\n"
    project.calc({"box.py": box, "tests/test_box.py": tests})
    moved = ask(project, "behaviour", {"box.py": box.replace("> 9", ">= 9")}, budget=1)
    assert moved.one("behaviour.differs").message == "Box(9).big(): False → True"
    assert ask(project, "behaviour", {"box.py": box.replace("self.n > 9", "9 < self.n")}, budget=1).verdict == "ready"


def test_without_annotations_a_changed_choice_among_equal_items_is_found(project):
    old = "def least(items):\n    return min(items)\n"
    project.calc({"pick.py": old})
    result = ask(project, "behaviour", {"pick.py": old.replace("min(items)", "min(list(items)[::-1])")}, budget=6)
    assert (result.verdict, "guessed" in result["function:pick.py:least"].limitations[0]) == ("blocked", True)


@pytest.mark.parametrize(
    ("old", "new", "functions", "others"),
    [
        ("def f(): return 1", "def f():\n  'Words.'\n  return (1)  # one", [], []),
        ("def f(): return 1", "def _g(): return 1\ndef f(): return _g()", ["f"], []),
        ("def f(): return 1", "from elsewhere import f", ["f"], []),
        ("def f(): return 1", "", [], ["f"]),
        (
            "from a import g, h\ndef f(): g()\ndef e(): h()",
            "from b import g\nfrom a import h\ndef f(): g()\ndef e(): h()",
            ["f"],
            [],
        ),
        ("A = 1\n_B = A\ndef f(): return _B", "A = 2\n_B = A\ndef f(): return _B", ["f"], ["A"]),
        ("class _C:\n  def m(self): return 1", "class _C:\n  def m(self): return 2", [], ["_C"]),
        ("T = {}\nT['a'] = 1", "T = {}\nT['a'] = 2", [], ["the module's own statements"]),
    ],
)
def test_what_a_change_can_have_altered(old, new, functions, others):
    assert (altered(old, new).functions, altered(old, new).others) == (functions, others)


CONTRACTS = '''
def clamp(n: int) -> int:
    """post: 0 <= _ <= 9"""
    return min(max(n, 0), 9)
def needle(n: int) -> int:
    """
    post: _ == n or _ == 0
    post: _ == n
    """
    return 0 if n == 123457 else n
def endless(n: int) -> int:
    """post: _ < 100000"""
    steps = 0
    while steps < n:
        steps += 1
    return steps
def vacuous(n: int) -> int:
    """
    pre: n != n
    post: False
    """
def silent(n: int) -> int:
    return n
'''
LEASE = """byte holders; bool taken;
active [2] proctype node() { %s; holders++; assert(holders == 1); holders--; taken = false }
"""


def test_crosshair_proves_refutes_or_does_not_know(project):
    names = ("clamp", "needle", "endless", "vacuous", "silent")
    listed = [{"id": name, "function": f"sums.py:{name}"} for name in names]
    result = ask(project.calc(), "prove", {"sums.py": CONTRACTS, **catalogue(proofs=listed)}, budget=2, risk="high")
    found = states(result, "proof")
    assert found.pop("endless") != "verified"
    assert found == {"clamp": "verified", "needle": "failed", "vacuous": "unverified", "silent": "unverified"}
    assert any("needle(123457)" in finding.message for finding in result.all("proof.refuted"))


@needs("spin")
def test_spins_exit_status_is_no_proof(project):
    sound = LEASE % "atomic { !taken -> taken = true }"
    models = {
        "sound": ("\ufeff" + sound.replace("\n", "\r\n"), "verified"),
        "racy": (LEASE % "!taken -> taken = true", "failed"),
        "second-claim": (sound + "ltl fine { [] (holders < 2) }\nltl wrong { [] (holders < 1) }\n", "failed"),
        "deadlock": ("bool go; active proctype p() { go }\nltl fine { [] (!go) }\n", "failed"),
        "mute": ("active proctype p() { skip }\n", "unverified"),
        "garbled": ("active proctype {{\n", "unverified"),
        "deep": ("int n; active proctype p() { do :: n++; assert(n < 900000) od }\n", "unverified"),
    }
    files = {f"spec/{id}.pml": text for id, (text, _) in models.items()}
    listed = [{"id": id, "model": f"spec/{id}.pml", "risk": "critical"} for id in models]
    result = ask(project.commit(), "prove", files | catalogue(proofs=listed))
    assert states(result, "proof") == {id: state for id, (_, state) in models.items()}, result
    assert any("assertion violated" in f.message and "holders" in f.message for f in result.all("proof.refuted"))


def test_the_checklist_and_the_risk_decide_and_a_missing_risk_fails_closed(project):
    def said(holds, *items):
        return {"risk": "high", "checklist": {item: {"holds": holds, "because": "理由"} for item in items}}

    rows = {
        "no-risk": ({}, "unverified"),
        "low": ({"risk": "low"}, "not_applicable"),
        "glue": (said(True, "mathematicalCore", "environmentGlue"), "not_applicable"),
        "none": (
            said(False, "mathematicalCore", "stateMachine", "cryptographicPrimitive", "smallStableCore"),
            "not_applicable",
        ),
        "unanswered": (said(False, "stateMachine"), "verified"),
    }
    listed = [{"id": id, "function": "sums:clamp", **more} for id, (more, _) in rows.items()]
    result = ask(project.calc(), "prove", {"sums.py": CONTRACTS, **catalogue(proofs=listed)})
    assert (result.verdict, states(result, "proof")) == ("needs_evidence", {id: row[1] for id, row in rows.items()})
    assert (len(notes := result["proof:glue"].limitations), notes[0]) == (8, "mathematicalCore: yes. 理由")
    assert ask(project, "prove", names=("unanswered",), risk="low")["verify:prove"].state == "verified"


def test_the_policy_can_require_a_whole_run_on_this_very_tree(project):
    relation = {"id": "order", "kind": "reordering", "function": "laws:total"}
    project.calc({"laws.py": LAWS, **catalogue(relations=[relation]), **policy("verify: {require: [relations]}")})
    assert project.read({"README.md": "Words.\n"})["verify:relations"].state == "not_applicable"
    ask(project, "relations", {"calc.py": CALC + "# More.\n"}, budget=300, names=("order",))
    assert (project.read().verdict, project.read()["verify:relations"].state) == ("needs_evidence", "unverified")
    assert project.cli("verify", "relations").returncode == 0
    assert project.read()["verify:relations"].state == "verified"
    assert project.read({"calc.py": CALC + "# Other.\n"}).verdict == "needs_evidence"
    project.write(catalogue(relations=[relation | {"function": "laws:first"}]))
    assert (project.cli("verify", "relations").returncode, project.read().verdict) == (1, "blocked")
    assert "verify.catalogue_changed" in project.read().rules


def test_a_missing_engine_is_unverified_and_a_wrong_catalogue_is_refused_at_its_line(project, monkeypatch):
    monkeypatch.setattr(engine_job, "find_spec", lambda name: None)
    result = ask(project.calc(), "fuzz", names=("calc:half",), budget=1)
    assert (result.verdict, "pip install atheris" in result.assessment.recommended_next_actions[0]) == (
        "needs_evidence",
        True,
    )
    with pytest.raises(DeponeError, match=r"verify.yml:4: .*did you mean 'reordering'"):
        ask(
            project,
            "relations",
            {".depone/verify.yml": "\ufeffrelations:\r\n- id: a\r\n  function: a:b\r\n  kind: Reordering\r\n"},
        )
    with pytest.raises(DeponeError, match="no seeds"):
        ask(project, "fuzz", catalogue(), names=("calc:half",), seeds=(Path("absent"),))


@needs("go")
def test_go_fuzzes_with_its_own_engine_and_a_failing_input_is_replayed_until_it_is_mended(project):
    code = "package calc\n\nfunc First(data []byte) byte {\n\tif len(data) > 2 {\n\t\treturn data[9999]\n\t}\n"
    code += "\treturn 0\n}\n"
    test = 'package calc\n\nimport "testing"\n\nfunc FuzzFirst(f *testing.F) {\n'
    test += "\tf.Fuzz(func(t *testing.T, data []byte) { First(data) })\n}\n"
    project.commit({"go.mod": "module example.test/calc\n\ngo 1.20\n", "a/calc.go": code, "a/calc_test.go": test})
    names = ("a/calc_test.go:FuzzFirst",)
    assert "index out of range" in ask(project, "fuzz", names=names).one("fuzz.crash").message
    assert project.git("status", "--porcelain") == ""
    mended = ask(project, "fuzz", {"a/calc.go": code.replace("9999", "0")}, budget=1, names=names)
    assert mended.verdict == "ready", mended
