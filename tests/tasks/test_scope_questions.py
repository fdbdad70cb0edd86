import pytest

from depone.tasks.rules import widening
from task_states import task

FILES = ["Makefile", "CHANGELOG.md", "docs/guide.md", "src/calc.py", "src/util.py", "lib/util.py", "bin/deploy"]


@pytest.mark.parametrize(
    ("question", "paths"),
    [
        ("May I edit ./src/calc.py and Makefile?", ["src/calc.py", "Makefile"]),
        ("I need to change calc.py.", ["src/calc.py"]),
        ("Can I tidy docs/?", ["docs/"]),
        ("Can I tidy docs/**?", ["docs/**"]),
        ("May I add src/new.py?", ["src/new.py"]),
        ("可以修改src/calc.py吗？", ["src/calc.py"]),
        ("May I edit util.py?", []),
        ("May I edit the docs and deploy?", []),
        ("May I edit and/or delete it?", []),
        ("May I edit /etc/a.conf, ../a.py or **?", []),
        ("May I edit /etc/a.conf and Makefile?", ["Makefile"]),
        ("May I read src/calc.py?", []),
        ("Is src/calc.py right?", []),
    ],
)
def test_a_question_asks_for_the_paths_that_it_names_beyond_doubt(question, paths):
    assert widening.paths_asked_for(question, FILES, [], []) == paths


@pytest.mark.parametrize(
    ("question", "refused", "cited", "paths"),
    [
        ("May I edit the changelog?", ["src/calc.py"], ["CHANGELOG.md"], ["CHANGELOG.md"]),
        ("May I edit the api?", ["api.py"], [], ["api.py"]),
        ("May I edit it?", ["it.py"], [], []),
        ("May I edit Makefile, as the changelog says?", [], ["CHANGELOG.md"], ["Makefile"]),
        ("可以修改 我的 说明 吗？", ["我的 说明"], [], ["我的 说明"]),
        ("May I edit src/calc.py?", ["src/calc.py"], [], ["src/calc.py"]),
        ("Is a wider scope fine?", ["a.py"], ["b.py"], ["a.py"]),
        ("Is a wider scope fine?", [], ["b.py"], ["b.py"]),
        ("May I edit that too?", ["a.py", "b.py"], ["b.py", "c.py"], ["b.py"]),
    ],
)
def test_what_was_refused_or_read_tells_which_path_is_meant(question, refused, cited, paths):
    assert widening.paths_asked_for(question, FILES, refused, cited) == paths


@pytest.mark.parametrize(
    ("answer", "is_yes"),
    [(" Yes, please", True), ("同意", True), ("yes, but add a test", False), ("ok, don't", False), ("maybe", False)],
)
def test_only_a_plain_yes_grants_the_paths(answer, is_yes):
    assert widening.is_yes(answer) is is_yes


def test_granted_paths_join_the_scope_and_are_no_longer_forbidden():
    after = widening.widened(task(allow=("src", "a"), forbid=("b", "c"), added=("src",)), ("a", "b"))
    assert (after.allow, after.forbid, after.added) == (("src", "a", "b"), ("c",), ("src", "a", "b"))


def test_a_grant_does_not_narrow_a_task_that_had_no_scope():
    assert widening.widened(task(), ("a",)).allow == ("**", "a")
