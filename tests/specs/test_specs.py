import ast
import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.core.change import Document
from depone.core.errors import DeponeError
from depone.core.text import decode
from depone.fanout.rules import agreement, skeletons
from depone.packets.commands import trace
from depone.specs import commands as spec
from depone.specs.rules import expressions
from depone.specs.rules.expressions import Invalid
from depone.specs.rules.spec_set import SpecSet
from specified import AMENDED, QUICK, RIGHT, SPEC, WRONG, shop

RELEASED = Path(__file__).parent.parent / "released"
TESTS = "tests/specs/test_spec_slug.py"
CART = """
class Full(Exception):
    pass

class Cart:
    def __init__(self):
        self.items = []
    def add(self, price):
        self.items.append(price)
    def drop(self):
        self.items.pop()
    def total(self):
        return sum(self.items)

def share(total, people):
    if people > 9:
        raise Full
    return total / people
"""


def spec_set(text):
    return SpecSet.of([Document(path="specs/slug.md", text=text)])


def compile_all(project):
    return spec.compile_specs(spec.SpecRequest(path=project.root))


def problems(project):
    return [str(problem) for problem in spec.check_specs(spec.SpecRequest(path=project.root)).problems]


def test_every_form_fails_until_the_code_is_right_and_then_passes_unedited(project):
    broken = CART.replace("self.items.pop()", "self.items.append(-1)").replace("total / people", "total + 1")
    shop(project, (RELEASED / "spec-1.md").read_text(), broken.replace("> 9", "> 99"))
    assert project.cli("spec", "compile").returncode == 0
    made = (project.root / "tests/specs/test_spec_购物车.py").read_text()
    assert made == (RELEASED / "spec-1.compiled").read_text()

    def outcome():
        command = [".venv/bin/python", "-I", "-B", "-m", "pytest", "-q", "--tb=no"]
        return subprocess.run(command, cwd=project.root, capture_output=True, text=True).stdout.splitlines()[-1]

    assert outcome().startswith("5 failed in")
    project.write({"shop/text.py": CART})
    assert outcome().startswith("5 passed in")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("risk: low", "risk: lo", "3: risk: must be"),
        ("    then: result", "    than: result", "10: unknown key 'criteria[0].than'; did you mean 'then'?"),
        ("when: slugify(title)", "when: slugfy(title)", "9: criteria[0].when: the name 'slugfy' is not known; did you"),
        ("when: slugify(title)", "when: __import__('os')", "9: criteria[0].when: the name '__import__' is not known"),
        ("when: slugify(title)", "when: slugify.__globals__", "9: criteria[0].when: the attribute '__globals__'"),
        ("when: slugify(title)", "when: (x for x in title).gi_frame", "9: criteria[0].when: the attribute"),
        ("when: slugify(title)", "when: slugify(title); 1", "9: criteria[0].when: it is not an expression"),
        ("when: slugify(title)", "when: '[1 for title.a in [1]]'", "9: criteria[0].when: a loop can only name"),
        ('then: result == "hello-world"', "then: true", "10: criteria[0].then: it says nothing"),
        ('then: result == "hello-world"', "then: result, 1", "10: criteria[0].then: it says nothing"),
        ('    then: result == "hello-world"\n', "", "7: criteria[0]: `when` needs `then` or `raises`"),
        ("{title: str}", "{title: string}", "12: criteria[1].forall.title: 'string' is not a type"),
        ("{title: str}", "{title: {type: int, min: 2, max: 1}}", "12: criteria[1].forall.title: min is more"),
        ("{title: str}", "{result: str}", "12: criteria[1].forall.result: the name 'result' is taken"),
        ("    when: slugify(title)\n", "", "7: criteria[0]: needs exactly one of"),
        ("    property:", "    raises: E\n    property:", "11: criteria[1]: `raises` does not go with `property`"),
        ('then: result == "hello-world"', "raises: a b", "10: criteria[0].raises: it must be the name"),
        ("when: slugify(title)", "when: (a := title)", "9: criteria[0].when: ':=' is not allowed"),
        ("when: slugify(title)", "when: " + "-" * 61 + "title", "9: criteria[0].when: it is nested deeper"),
        ("{title: str}", "{_a: str}", "12: criteria[1].forall._a: '_a' cannot be a name"),
        ("AC-2", "ac_1", "6: criteria: the id 'ac_1' is used twice"),
        ("shop.text}", "'os; import sys'}", "5: imports.slugify: must be a module"),
        ("risk: low", "risk： low", "3: this line has a full-width colon"),
    ],
)
def test_a_fault_is_named_at_its_line(old, new, said):
    assert any(str(one).startswith(f"specs/slug.md:{said}") for one in spec_set(SPEC.replace(old, new)).problems)


def test_how_a_spec_is_saved_changes_nothing():
    assert spec_set(decode(b"\xef\xbb\xbf" + SPEC.replace("\n", "\r\n").encode())).tests == spec_set(SPEC).tests


PIECES = ["title", "slugify", "(", ")", "[", "]", ".", "_a", "x", " for x in ", " if ", "'", ",", "==", "#", "\n", ";"]


@given(
    st.lists(st.sampled_from([*PIECES, "\\", "\r", "lambda:", ":=", "1", " ", "open", "*"]), max_size=7).map("".join)
)
def test_an_expression_is_refused_or_stays_one_statement(text):
    made = spec_set(SPEC.replace("when: slugify(title)", f"when: {json.dumps(text)}"))
    for source in made.tests.values():
        function = next(node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef))
        assert [type(node) for node in function.body][-3:] == [ast.Assign, ast.Assign, ast.Assert]
        assert not {"open", "_a"} & expressions.used(function)
    assert bool(made.tests) != bool(made.problems)


@given(
    st.recursive(
        st.none() | st.integers() | st.floats(-9, 9) | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=5,
    )
)
def test_a_value_is_written_as_itself(value):
    assert ast.literal_eval(expressions.literal(value)) == value


def test_spec_check_finds_each_way_for_a_spec_and_its_test_to_part(project):
    shop(project, **{"specs/notes.md": "---\ntitle: Not a spec\nimports: [other.md]\n---\n"})
    assert "it is missing" in problems(project)[0]
    compile_all(project)
    text = (project.root / TESTS).read_text()
    for files, said in [
        ({TESTS: text.replace("\n", "\r\n")}, None),
        ({TESTS: text.replace("assert result", "assert True or result")}, "it was edited"),
        ({"specs/slug.md": AMENDED}, "out of date"),
        ({"specs/slug.md": None}, "its spec is gone"),
        ({"specs/slug.md": "No front matter"}, "no front matter"),
        ({"specs/slug.md": SPEC.replace("\n", "\r"), TESTS: None}, "LF or CRLF"),
        ({"specs/slug.md": SPEC.encode("utf-16"), TESTS: None}, "in UTF-8"),
        ({"specs/slug.md": SPEC + "x" * 2**22, TESTS: None}, "larger than the limit"),
        ({"shop/text.py": None}, "specs/slug.md:4: blastRadius[0]: shop/text.py does not exist"),
    ]:
        project.write({TESTS: text, "specs/slug.md": SPEC}).write(files)
        assert [said in one for one in problems(project)] == [True] * bool(said), said
    assert project.cli("spec", "check", "specs/slug.md").returncode == 1
    project.write({"specs/slug.md": SPEC.replace("imports:", "new: [shop/text.py]\nimports:")})
    assert (compile_all(project).ok, problems(project)) == (True, [])
    with pytest.raises(DeponeError, match="not compiled by Depone"):
        compile_all(project.write({TESTS: "mine = 1\n"}))


def test_check_and_trace_hold_a_change_to_its_spec_whatever_the_test_command_is(project):
    own = {
        "Makefile": "test:\n\tpytest tests/unit\n",
        "tests/unit/test_it.py": "def test_it():\n    assert 1 + 1 == 2\n",
    }
    compile_all(shop(project, AMENDED, RIGHT, **own))
    project.commit()

    def traced():
        result = trace.trace(trace.TraceRequest(path=project.root, source="specs/slug.md"), print)
        return [criterion.status for criterion in result.criteria]

    result = project.check({"shop/text.py": WRONG, "shop/other.py": "A = 1\n"})
    assert (result.verdict, result["spec:criteria"].reason) == ("blocked", "Not met: slug AC-3.")
    assert result["spec:criteria"].limitations[0].startswith("AC-3: ")
    assert (result.one("spec.outside_radius").path, traced()) == ("shop/other.py", ["satisfied", "satisfied", "failed"])
    rigged = (project.root / TESTS).read_text().replace("'a-b'", "'a_b'")
    assert (project.read({TESTS: rigged}).one("spec.invalid").severity, set(traced())) == ("high", {"linked"})
    assert project.commit().read({"README.md": "Hi"}).one("spec.invalid").severity == "medium"
    compile_all(project.write({"specs/slug.md": SPEC}))
    assert "AC-3" in project.read().one("spec.amended").message


def skeleton(signature="f(a: str, n: int = 0) -> str", route="Any", **examples):
    cases = [{"call": call, **outcome} for call, outcome in (examples or {"f('a')": {"returns": 1}}).items()]
    text = json.dumps({"route": route, "signatures": [signature], "examples": cases, "assumptions": []})
    return skeletons.read(text.encode(), ["f"])


@pytest.mark.parametrize(
    ("other", "kinds"),
    [
        (
            skeleton(
                "def f(text: 'str', count: int = 0, *, more=1):",
                "Other",
                **{'f( text="a", count=0 )': {"returns": 1.0}},
            ),
            [],
        ),
        (skeleton("f(a)"), []),
        (skeleton(**{"f('b')": {"returns": 2}}), []),
        (skeleton(**{"f('a')": {"returns": True}}), ["example"]),
        (skeleton(**{"f('a')": {"raises": "ValueError"}}), ["example"]),
        (skeleton("f(a: bytes) -> str"), ["signature"]),
        (skeleton("f(a: str, n: int = 1) -> str"), ["signature"]),
        (skeleton("f(a: str, n: int = 0, *, strict: bool) -> str"), ["signature"]),
    ],
)
def test_skeletons_differ_by_structure_and_values_and_never_by_wording(other, kinds):
    assert [question.kind for question in agreement.questions({0: skeleton(), 1: other})] == kinds


@pytest.mark.parametrize(
    "examples",
    [
        {"f(open('x'))": {"returns": 1}},
        {"g(1)": {"returns": 1}},
        {"f(1)": {}},
        {"f(1)": {"returns": 1}, "f(a=1)": {"returns": 2}},
    ],
)
def test_a_malformed_skeleton_is_void(examples):
    with pytest.raises(Invalid):
        skeleton(**examples)


def test_a_skeleton_describes_an_object_by_its_attributes_and_methods():
    def draft(*examples):
        fields = {"route": "r", "signatures": ["parse(text, strict=False)"], "examples": examples, "assumptions": []}
        return skeletons.read(json.dumps(fields).encode(), ["parse"])

    drafts = {
        0: draft({"call": "parse('a:1')", "has": {"host": "a", "port": 1, "parts(sep=':')[0]": "a"}}),
        1: draft(
            {"call": "parse(text='a:1', strict=False)", "has": {"port": "1", 'parts( sep=":" )[0]': "a"}},
            {"call": "parse('a:1').host", "returns": "a"},
        ),
    }
    assert [question.about for question in agreement.questions(drafts)] == ['parse("a:1").port']
    shared, _ = agreement.examples(drafts)
    assert [example.call for example in shared] == ['parse("a:1").host', 'parse("a:1").parts(sep=":")[0]']
    for example in shared:
        expressions.parse(example.call, ["parse"])
    for part in ("__class__", "f(open)", "a + parse('b').a"):
        with pytest.raises(Invalid):
            draft({"call": "parse('a')", "has": {part: 1}})


def test_a_waiting_spec_is_green_until_a_change_builds_it_and_then_has_to_pass(project):
    shop(project, "", **{"tests/test_other.py": "def test_other():\n    import shop\n    assert shop\n"})
    compile_all(project.write({"specs/slug.md": QUICK.replace("risk: low", "risk: low\nwaiting: true")}))
    added = project.check()
    assert (added.verdict, "Waiting" in added["spec:criteria"].reason) == ("ready", True), added
    project.commit()
    begun = project.check({"shop/text.py": "def slugify(title):\n    return title\n"})
    assert (begun.verdict, begun["spec:criteria"].state) == ("blocked", "failed"), begun
    built = project.check({"shop/text.py": RIGHT})
    assert (built.verdict, built.rules) == ("ready", {"spec.still_waiting"}), built
