"""A test task is read from a justfile, a Taskfile or pyproject.toml, and a Makefile's is crossed in its place."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depone.languages import settings as mixed
from depone.languages import task_files
from depone.languages.python import task_runners
from depone.languages.suites import Package


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("justfile", "test *args: lint\r\n  @pytest {{args}}\r\nlint:\r\n  mypy .\r\n", "mypy . && pytest"),
        ("justfile", "dir := 'a'\ntest k='x:y':\n  pytest {{ dir }} -k {{k}}\n", "pytest a -k x:y"),
        ("justfile", 'export A := "b c"\ntest:\n  # why\n  pytest\n', "export A='b c' && pytest"),
        ("justfile", "test:\n  cd a && make\n  -mypy\n", "sh -c 'cd a && make' && sh -c 'mypy || true'"),
        ("justfile", "a:\n  just test\ntest: a\n  pytest\n", "pytest"),
        ("justfile", "test:\n  #!/bin/bash\n  pytest\n", "just test"),
        ("justfile", "set dotenv-load\ntest:\n  pytest\n", "just test"),
        ("justfile", "v := `date`\ntest:\n  pytest {{v}}\n", "just test"),
        ("justfile", "test: (run 'a')\nrun x:\n  pytest\n", "just test"),
        ("justfile", "build:\n  cargo build\n", None),
        ("Taskfile.yml", "tasks:\n  test: go test -race {{.CLI_ARGS}}\n", "go test -race"),
        ("Taskfile.yml", "tasks:\n  vet: [go vet]\n  test: {deps: [vet], cmds: [go test]}\n", "go vet && go test"),
        ("Taskfile.yml", "tasks:\n  test: {dir: a, cmd: go test}\n", "task test"),
        ("Taskfile.yml", "tasks:\n  test: |\n    go vet\n    go test\n", "bash -ec 'go vet\ngo test'"),
        ("Taskfile.yml", "tasks: [", None),
    ],
)
def test_a_task_is_run_as_its_steps_unless_only_its_tool_can(name, text, command):
    target = task_files.test_target(name, text)
    assert (target and target.command) == command


@settings(derandomize=True, max_examples=60)
@given(
    st.sampled_from(["justfile", "Taskfile.yml"]),
    st.lists(st.sampled_from(["tasks:", "test:", "test", "cmds:", "\n", "\n  ", *" -[]{}'=1&*"]), max_size=10),
)
def test_any_text_gives_a_command_or_none(name, pieces):
    target = task_files.test_target(name, "".join(pieces))
    assert target is None or target.command


@pytest.mark.parametrize(
    ("table", "line"),
    [
        ("[tool.pdm.scripts]\npre_test = 'mypy'\ntest = {cmd = ['pytest', '-k', 'a b']}", "mypy && pytest -k 'a b'"),
        ("[tool.pdm.scripts]\na = 'mypy'\ntest = {composite = ['a', 'pytest {args}']}", "mypy && pytest"),
        ("[tool.poe.tasks]\na = {cmd = 'pytest', env = {B = 'c'}}\ntest = ['a']", 'export B="c" && pytest'),
        ("[tool.taskipy.tasks]\na = 'mypy'\ntest = 'task a && pytest'", "mypy && pytest"),
        ("[tool.poe.tasks]\ntest = {script = 'a:b'}", None),
        ("[tool.poe.tasks]\ntest = ['test']", None),
    ],
)
def test_the_tasks_of_pyproject_toml(table, line):
    package = Package(SimpleNamespace(texts={"pyproject.toml": table}), "", [], ())
    found = task_runners.test_steps(package)
    assert (found and found.line) == line


def test_a_makefiles_variable_stays_before_the_rule_that_names_it():
    makefile = "OBJECTS = a.o\nlib.a: $(OBJECTS)\n\tar $@\ntest: lib.a\n\tcc $(OBJECTS) %s\nclean:\n\trm %s\n"
    assert mixed.blend("Makefile", makefile % ("new.c", "y"), makefile % ("old.c", "x")) == makefile % ("old.c", "y")


@pytest.mark.parametrize(
    "new",
    [
        "test: unit\nifdef SLOW\ntest: slow\nendif\nall:\n\tcc\n",
        "test: unit\nifdef SLOW\n\tslow\nendif\nall:\n\tcc\n",
    ],
)
def test_a_condition_around_a_step_of_the_tests_goes_with_the_tests(new):
    old = new.replace("ifdef SLOW\n", "").replace("endif\n", "")
    assert mixed.test_part("Makefile", new) != mixed.test_part("Makefile", old)
    assert mixed.blend("Makefile", new, old) == old
    assert mixed.blend("Makefile", old, new) == new
