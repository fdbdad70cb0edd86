import pytest

from depone.policy import disagreements
from depone.policy.models import ProjectRule


def rule(text, source="near:1", **fields):
    usual = {"kind": "instructions", "applies_to": ("src/**",), "paths": ("src/gen/a.py",)}
    return ProjectRule(source=source, text=text, **usual | fields)


@pytest.mark.parametrize(
    ("near", "far"),
    [
        ("Use tabs", "Indent with spaces"),
        ("Always write docstrings", "Don't write a docstring"),
        ("Never squash commits", "You may squash commits"),
        ("Use uv, not pip", "Use pip"),
        ("必须写注释", "不要写注释"),
    ],
)
def test_a_denial_or_a_rival_choice_is_a_conflict(near, far):
    rules = [rule(f"# Style\n\n- Be kind. {near}.\n"), rule(f"{far}. Be kind.", "far:1")]
    assert disagreements.among(rules) == [f'near:1 says "{near}", and far:1 says "{far}".']


@pytest.mark.parametrize(
    ("near", "far"),
    [
        ("Never squash commits", "Do not squash commits"),
        ("Never squash commits", "Sign commits"),
        ("Use npm or pnpm", "Use pnpm"),
        ("Use tabs", "Use pytest"),
        ("Use tabs", "Do not use spaces"),
        ("Use tabs", "Names may hold spaces"),
        ("Use uv", "Use a pipeline"),
        ("Never", "Always"),
    ],
)
def test_rules_that_can_both_be_followed_do_not_conflict(near, far):
    assert disagreements.among([rule(near), rule(far, "far:1")]) == []


@pytest.mark.parametrize(
    ("fields", "count"),
    [({"paths": ("b.py",)}, 0), ({"paths": ("b.py",), "applies_to": ("**",)}, 1), ({"kind": "owners"}, 0)],
)
def test_only_instructions_for_one_path_can_conflict(fields, count):
    assert len(disagreements.among([rule("Use tabs"), rule("Use spaces", "far:1", **fields)])) == count


@pytest.mark.parametrize(
    ("text", "conflicts_when"),
    [
        ("Never edit src/gen/", "allowed"),
        ("Do not modify `a.py`", "allowed"),
        ("You may not touch these files", "allowed"),
        ("不要修改这些文件", "allowed"),
        ("You may edit src/** freely", "refused"),
        ("Edit a.py with care", None),
        ("Never import a.py", None),
        ("Never edit data.py or these files' tests", None),
        ("Never edit src/ge/", None),
        ("Never change the licence", None),
    ],
)
@pytest.mark.parametrize("decision", ["allowed", "refused"])
def test_prose_about_editing_a_path_conflicts_with_the_opposite_decision(text, conflicts_when, decision):
    conflicts = disagreements.with_policy(
        [rule(f"Be kind. {text}")], "src/gen/a.py", is_writable=decision == "allowed", decided_by="x"
    )
    conflict = f'near:1 says "{text}", and yet a write is {decision} (x). Prose does not decide.'
    assert conflicts == ([conflict] if decision == conflicts_when else [])


def test_a_rule_for_other_paths_hides_no_conflict():
    rules = [rule("Use tabs"), rule("Use spaces", "other:1", paths=("b.py",)), rule("Use spaces", "far:1")]
    assert disagreements.among(rules) == ['near:1 says "Use tabs", and far:1 says "Use spaces".']
