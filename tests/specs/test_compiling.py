"""What a spec compiles to, what it may say, and how its compiled test is held to it."""

import pytest

from depone.core.change import Document
from depone.specs.models import Call, Sample
from depone.specs.rules import calls, compiler, expressions
from depone.specs.rules.expressions import Invalid
from depone.specs.rules.spec_set import SpecSet

EXAMPLE = "{id: a, given: {n: 1}, when: fee(n), then: result == 2}"
PROPERTY = "{id: b, forall: {n: int}, property: fee(n) > 0}"
TESTS = "tests/specs/test_spec_fee.py"


def document(*criteria, id="fee", radius="[shop]", more="", path="specs/fee.md"):
    head = f"id: {id}\nrisk: low\nblastRadius: {radius}\nimports: {{fee: shop, Full: 'shop:Overflow'}}\n"
    listed = "".join(f"- {criterion}\n" for criterion in criteria or [EXAMPLE])
    return Document(path=path, text=f"---\n{head}criteria:\n{listed}{more}\n---\n")


def spec_set(*criteria, **more):
    return SpecSet.of([document(*criteria, **more)])


def source(*criteria, **more):
    return spec_set(*criteria, **more).tests[TESTS]


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [
        (EXAMPLE, "from shop import fee|n = 1|result = fee(n)|assert result == 2"),
        (
            "{id: a, text: 满了, when: fee(9), raises: Full}",
            '"满了"|from shop import fee|from shop import Overflow as Full|with _pytest.raises(Full):|    fee(9)',
        ),
        (
            "{id: a, forall: {n: int}, assume: n, property: fee(n)}",
            "from shop import fee|_hypothesis.assume((n))|assert fee(n)",
        ),
        (
            "{id: a, start: fee(0), invariant: state, operations: [{do: state.a(n), forall: {n: int}, assume: n}, "
            "{do: state.b()}]}",
            "from shop import fee|state = fee(0)|assert state|for _operation, _values in _steps:"
            '|    if _operation == "1: state.a(n)":|        n = _values["n"]|        if (n):|            state.a(n)'
            '|    if _operation == "2: state.b()":|        state.b()|    assert state',
        ),
    ],
    ids=["example", "raises", "property", "invariant"],
)
def test_a_test_imports_only_what_its_own_criterion_uses_and_asserts_it(criterion, expected):
    body = source("{id: first, when: Full(), then: result}", criterion).rpartition("def test_a(")[2]
    assert body.splitlines()[1:] == [f"    {line}" for line in expected.split("|")]


@pytest.mark.parametrize(
    ("more", "last_line"),
    [("", "assert _done.returncode == 0, stderr"), (", exit: 3", "== 3, stderr"), (", then: stdout", "assert stdout")],
)
def test_a_command_is_held_to_its_exit_status_and_to_what_is_said_of_its_output(more, last_line):
    assert source(f"{{id: a, command: make{more}}}").endswith(f"{last_line}\n")


@pytest.mark.parametrize(
    ("criterion", "more", "needed"),
    [
        (EXAMPLE, "", []),
        (EXAMPLE, "waiting: true", ["import pytest", "xfail"]),
        ("{id: a, when: fee(1), raises: Full}", "", ["import pytest"]),
        ("{id: a, command: make}", "", ["import subprocess"]),
        (PROPERTY, "", ["import hypothesis", "as _st", "_SETTINGS =", "@_SETTINGS"]),
        (
            "{id: a, start: fee(0), invariant: state, operations: [{do: state.a()}]}",
            "",
            ["import hypothesis", "as _st", "_SETTINGS =", "@_SETTINGS"],
        ),
    ],
)
def test_a_compiled_file_needs_only_the_libraries_that_its_criteria_use(criterion, more, needed):
    text = source(criterion, more=more)
    parts = ["import pytest", "xfail", "import subprocess", "import hypothesis", "as _st", "_SETTINGS =", "@_SETTINGS"]
    assert [part for part in parts if part in text] == needed


@pytest.mark.parametrize(
    ("criterion", "more", "said"),
    [
        ("{id: a, given: {fee: 1}, when: fee, then: result}", "", "7: criteria[0].given.fee: the name 'fee' is taken"),
        ("{id: a, when: fee(1), then: missing}", "", "7: criteria[0].then: the name 'missing' is not known"),
        ("{id: a, when: result, then: result}", "", "7: criteria[0].when: the name 'result' is not known"),
        ("{id: a, when: fee(1), raises: Full()}", "", "7: criteria[0].raises: it must be the name of an exception"),
        ("{id: a, command: make, then: result}", "", "7: criteria[0].then: the name 'result' is not known"),
        ("{id: a, when: fee(1), then: 1 < 2}", "", "7: criteria[0].then: it says nothing about the code"),
        (EXAMPLE, "benchmark: {given: {m: 1}, when: fee(n)}", "8: benchmark.when: the name 'n' is not known"),
    ],
)
def test_a_mistake_is_reported_once_and_at_its_place(criterion, more, said):
    made = spec_set(criterion, more=more)
    (problem,) = made.problems
    assert (str(problem).startswith(f"specs/fee.md:{said}"), made.specs) == (True, [])


def test_every_mistake_of_a_spec_is_reported():
    made = spec_set("{id: a, when: other(1), then: 'True'}", "{id: b, forall: {n: number}, property: fee(n)}")
    places = [problem.message.partition(":")[0] for problem in made.problems]
    assert places == ["criteria[0].when", "criteria[0].then", "criteria[1].forall.n"]


@pytest.mark.parametrize(
    "text",
    [
        "[a + b for a, b in n if a for c in b if c]",
        "{a: len(a) for a in n}",
        "n.first[1:] if isinstance(n, KeyError) else sorted(*n, key=abs)",
        "n\nand n",
        "n\rand n",
        "-" * 59 + "n",
    ],
)
def test_an_expression_may_use_its_names_plain_built_ins_and_comprehensions(text):
    assert "n" in expressions.used(expressions.parse(text, ["n"]))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("lambda: n", "lambda is not allowed"),
        ("f'{n}'", "an f-string is not allowed"),
        ("(yield)", "yield is not allowed"),
        ("n.mro()", "the attribute 'mro' is not allowed"),
        ("open(n)", "the name 'open' is not known"),
        ("SystemExit", "the name 'SystemExit' is not known"),
        ("zzzzz", "declare it under `imports`, `given` or `forall`"),
        ("true", "'True'"),
        ("[a for a in a]", "the name 'a' is not known"),
        ("[a for a in n] + a", "the name 'a' is not known"),
        ("[a for a in n if b]", "the name 'b' is not known"),
        ("[1 for _a in n]", "'_a' cannot be a name"),
        ("[a async for a in n]", "a loop can only name its items"),
        ("len(a=1, a=2)", "it is not an expression"),
        ("n\0", "it is not an expression"),
        ("-" * 60 + "n", "nested deeper than 60 levels"),
        ("[1 for a in " + "-" * 59 + "n]", "nested deeper than 60 levels"),
    ],
)
def test_an_expression_that_reaches_further_is_refused(text, said):
    with pytest.raises(Invalid, match=said):
        expressions.parse(text, ["n"])


@pytest.mark.parametrize("text", ["(n == 1, n)", "(a for a in n)", "[n == 1]", "{n == 1}", "{n: 1}", "len('a')"])
def test_a_claim_that_could_never_fail_is_refused(text):
    with pytest.raises(Invalid, match="could never fail"):
        expressions.claim(text, ["n"])


@pytest.mark.parametrize("text", ["[n] == [1]", "[a for a in n if a]", "{1: n}[1]"])
def test_a_claim_may_hold_a_collection(text):
    assert expressions.claim(text, ["n"]) is None


@pytest.mark.parametrize("name", ["a b", "class", "_a", "ｎ"])
def test_a_name_that_python_would_read_otherwise_is_refused(name):
    with pytest.raises(Invalid, match="cannot be a name"):
        expressions.check_name(name)


def test_two_specs_cannot_share_a_compiled_test():
    made = SpecSet.of([document(), document(id="tax"), document(id="FEE", path="specs/b.md")])
    assert list(map(str, made.problems)) == ["specs/b.md:2: id: another spec has the id 'FEE'"]
    assert [made.with_id(id).spec.id for id in ("fee", "tax")] == ["fee", "tax"]
    assert made.with_id("other") is None


@pytest.mark.parametrize(
    ("radius", "more", "missing"),
    [
        ("[shop/a.py, shop, 'shop/*.py', 'web/[id].js']", "", []),
        ("[shop/a.py, shop/b.py, lib]", "", ["shop/b.py", "lib"]),
        ("[lib/a.py, 'app/[id].js', other]", "new: [lib, 'app/[id].js']", ["other"]),
    ],
)
def test_a_blast_radius_has_to_exist_or_be_declared_new(radius, more, missing):
    problems = spec_set(radius=radius, more=more).radius_problems(["shop/a.py", "web/[id].js"])
    assert [(problem.line, problem.message.split()[1]) for problem in problems] == [(4, path) for path in missing]


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda text: text, None),
        (lambda text: None, "it is missing, so nothing tests specs/fee.md"),
        (lambda text: text.replace("== 2", "!= 2"), "it was edited"),
        (lambda text: text.replace("== 2", "== 1"), "it was edited"),
        (lambda text: "# Mine.\n" + text, "it was edited"),
        (lambda text: text.replace("sha256:", "sha256:0"), "it is out of date: specs/fee.md has changed"),
        (lambda text: text.replace("sha256:", "sha256:z"), "it is out of date: specs/fee.md has changed"),
    ],
)
def test_a_compiled_test_has_to_match_its_spec(edit, said):
    made = spec_set()
    text = edit(made.tests[TESTS])
    problems = made.compiled_test_problems([Document(path=TESTS, text=text)] if text else [])
    assert [(problem.path, problem.message[: len(said)]) for problem in problems] == ([(TESTS, said)] if said else [])


def test_a_compiled_test_is_an_orphan_only_if_every_spec_can_be_read():
    present = [Document(path="tests/specs/gone.py", text=compiler.MARK), Document(path="tests/specs/own.py", text="")]
    assert list(map(str, SpecSet().compiled_test_problems(present))) == [
        "tests/specs/gone.py: its spec is gone. Run `depone spec compile`"
    ]
    assert spec_set("{id: a}").orphans(present) == []


def spec(*criteria):
    return spec_set(*criteria).specs[0].spec


def test_an_example_is_compared_on_values_like_its_own_and_is_kept_as_a_sample():
    made = spec("{id: a, given: {n: x}, when: 'len( fee(n) )', then: result}", "{id: b, when: fee(1), then: result}")
    assert calls.calls_of(made) == (Call(when="len(fee(n))", forall={"n": "str"}),)
    assert calls.samples_of(made) == (Sample(when="len( fee(n) )", given={"n": "x"}), Sample(when="fee(1)"))


def test_a_propertys_generators_take_the_place_of_an_examples_for_the_same_call():
    made = spec(
        EXAMPLE, "{id: b, given: {m: 2}, forall: {n: int}, assume: n, property: fee(n) > m}", "{id: c, command: ls}"
    )
    assert calls.calls_of(made) == (Call(when="fee(n)", forall={"m": {"oneOf": [2]}, "n": "int"}, assume="n"),)
    assert len(calls.samples_of(made)) == 1


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("fee(fee(n)) == fee(n)", ["fee(n)"]),
        ("fee(abs(n)) == fee(by=n).count(n)", ["fee(abs(n))", "fee(by=n)"]),
        ("fee(1) == len(n)", []),
        ("all(fee(n, a) for a in n)", []),
    ],
)
def test_a_property_is_compared_on_its_innermost_calls_of_the_code(claim, expected):
    made = spec(f"{{id: a, forall: {{n: int}}, property: '{claim}'}}")
    assert [call.when for call in calls.calls_of(made)] == expected


def test_a_stored_call_with_a_wrong_generator_is_refused():
    with pytest.raises(Invalid, match="'number' is not a type"):
        calls.validate(Call(when="fee(m, n)", forall={"m": "int", "n": "number"}))
