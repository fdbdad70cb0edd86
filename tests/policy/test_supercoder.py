import pytest

from depone.core.errors import DeponeError
from depone.policy import supercoder

CI = [".github/workflows/", ".gitlab-ci.yml", ".circleci/", "Jenkinsfile"]


@pytest.mark.parametrize(
    ("text", "sections"),
    [
        ("", {}),
        ("validation: none", {}),
        ("Workspace: {ARTIFACT_ROOT: .coder}", {"tasks": {"root": ".coder"}}),
        ("path_guards: {default_allowed: [' ./src/** ']}", {"tasks": {"allow": ["src/**"]}}),
        ("validation: {unit_test: {command: make}, lint: {command: ''}}", {"commands": {"test": "make"}}),
        (
            "deviation: {rollback: {strategy: script, rollback_script: go back.sh}}",
            {"tasks": {"rollback": {"command": "sh 'go back.sh'"}}},
        ),
        ("deviation: {rollback: {strategy: git, rollback_script: back.sh}}", {}),
        ("deviation: {rollback: {strategy: script}}", {}),
        ("path_guards: {special_rules: {allow_cicd_modification: true}}", {}),
    ],
)
def test_only_what_the_file_sets_reaches_the_policy(text, sections):
    assert supercoder.sections(text) == sections


@pytest.mark.parametrize(
    ("text", "forbidden"),
    [
        ("path_guards: {default_forbidden: ['*.pem', '*.d/a', .env, .env]}", ["**/*.pem", "*.d/a", ".env"]),
        ("path_guards: {special_rules: {allow_cicd_modification: false}}", CI),
        ("path_guards: {special_rules: {allow_migration_modification: false}}", ["**/migrations/"]),
        ("paths: {config_root: etc/}\npath_guards: {special_rules: {allow_config_modification: false}}", ["etc/"]),
    ],
)
def test_forbidden_paths_and_special_rules_close_paths(text, forbidden):
    assert supercoder.sections(text) == {"guard": {"forbid": forbidden}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path_guards:\n  default_allowed: src", "2: path_guards.default_allowed must be a list"),
        ("path_guards:\n  default_allowed: [../a]", "2: each of default_allowed must not contain a '..'"),
        ("a: 1\na: 2", "2: the key 'a' is repeated"),
        ("a: 1\nb：2", "2: this line has a full-width colon"),
        ("\x01", "1: it holds control characters"),
    ],
)
def test_an_error_names_its_line(text, cause):
    with pytest.raises(DeponeError) as raised:
        supercoder.sections(text)
    assert raised.value.cause.startswith(f".coder-config.yaml:{cause}")
