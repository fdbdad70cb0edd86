"""What `depone context` says of a repository, and which of its commands it passes on."""

import json

import pytest

from depone.github.models import Listing
from depone.planning.models.project import ContextOptions
from depone.planning.rules import ci_commands, commands, context
from repository_models import CUT_SHORT, FORBIDDEN, NO_POLICY, checkout, issue, listed, policy_with

CI = ".github/workflows/ci.yml"
NOTHING = Listing()


def workflow(script, step=None, job=None, **fields):
    return json.dumps(
        {"jobs": {"test": {"steps": [{"uses": "a/b"}, {"run": script, **(step or {})}], **(job or {})}}} | fields
    )


def starts_in(folder):
    return {"defaults": {"run": {"working-directory": folder}}}


def in_ci(text):
    return [(folder, found.purpose, found.command) for folder, found in ci_commands.in_workflow(CI, text)]


def makefile(*targets):
    return "".join(f"{target}:\n\ttrue\n" for target in targets)


def described(files=None, effective=NO_POLICY, issues=NOTHING, pulls=NOTHING, paths_gap=None, **options):
    return context.describe(checkout(files, paths_gap=paths_gap), effective, issues, pulls, ContextOptions(**options))


@pytest.mark.parametrize(
    ("line", "purpose"),
    [
        ("pip install -e .[dev]", "install"),
        ("uv run --frozen mypy src", "typecheck"),
        ("ruff check .", "lint"),
        ("ruff format --check .", "lint"),
        ("ruff format . --diff", "lint"),
        ("python -m pytest -q", "test"),
        ("./gradlew clean test", "test"),
        ("pnpm run build", "build"),
    ],
)
def test_a_workflows_command_is_known_by_how_it_starts(line, purpose):
    assert in_ci(workflow(line)) == [("", purpose, line)]


@pytest.mark.parametrize(
    "line",
    [
        "pytest $ARGS",
        "pytest | tee log",
        "ruff check --fix .",
        "uv run ruff format .",
        "mvn verify deploy",
        "npm install -g pnpm",
        "pytest-watch",
        "echo pytest",
    ],
)
def test_a_command_that_needs_a_shell_has_effects_or_is_unknown_is_not_passed_on(line):
    assert in_ci(workflow(line)) == []


@pytest.mark.parametrize(
    ("text", "folder"),
    [
        (workflow("pytest -q", **starts_in("all")), "all"),
        (workflow("pytest -q", job=starts_in("job"), **starts_in("all")), "job"),
        (workflow("pytest -q", {"working-directory": "./step/"}, starts_in("job")), "step"),
        (workflow("pytest -q", defaults="none"), ""),
        (workflow("cd api && pytest \\\n  -q", **starts_in("all")), "all/api"),
        (workflow("cd ..\npytest -q", **starts_in("all")), ""),
    ],
)
def test_a_workflows_command_belongs_to_the_folder_in_which_it_runs(text, folder):
    assert in_ci(text) == [(folder, "test", "pytest -q")]


def test_a_broken_workflow_has_no_commands():
    assert in_ci("jobs: [") == []


MONOREPO = dict.fromkeys(["web/shop/package.json", "web/package.json", "website/package.json", "package.json"], "{}")
FOREIGN = dict.fromkeys(["node_modules/a/package.json", "examples/package.json", "tests/app/package.json"], "{}")


@pytest.mark.parametrize(
    ("under", "folders"),
    [
        (None, ["web", "website", "web/shop"]),
        (["web/"], ["web", "web/shop"]),
        (["web/index.js"], ["web"]),
        ([], []),
    ],
)
def test_only_the_projects_own_packages_around_the_named_paths_are_read(under, folders):
    expected = ["package.json", CI] + [f"{folder}/package.json" for folder in folders]
    assert commands.files_to_read([*MONOREPO, *FOREIGN, CI, "src/cart.js"], under) == expected


def test_eight_workflows_are_read_and_those_that_test_come_first():
    others = [f".github/workflows/a{number}.yml" for number in range(8)]
    assert commands.files_to_read([*others, CI], None) == [CI, *others[:7]]


def commands_for(purpose, files):
    [package] = commands.packages(checkout(files))
    return [(found.command, found.verified) for found in package.commands if found.purpose == purpose]


def test_a_customary_command_is_offered_only_where_none_is_declared():
    assert commands_for("test", {"go.mod": ""}) == [("go test ./...", False)]
    assert commands_for("test", {"go.mod": "", "Makefile": makefile("test")}) == [("make test", True)]


def test_a_script_that_ci_spells_in_another_way_is_listed_once():
    files = {"package.json": '{"scripts": {"test": "jest"}}', CI: workflow("npm test\nnpm run test\nnpx jest")}
    assert [line for line, _ in commands_for("test", files)][1:] == ["npx jest"]


def test_a_folder_without_commands_is_no_package():
    packages = commands.packages(checkout({"api/go.mod": ""}))
    assert [(package.path, package.languages) for package in packages] == [("api", ("go",))]


DOCUMENTS = ["docs/README.md", "readme.rst", "api/AGENTS.md", "CLAUDE.md", "api/CLAUDE.md", "api/README.md"]


@pytest.mark.parametrize(
    ("paths", "options", "expected"),
    [
        (DOCUMENTS, {}, ["readme.rst"]),
        (["api/README.md"], {}, []),
        (DOCUMENTS, {"include_readme": False}, []),
        (DOCUMENTS, {"include_agent_instructions": True}, ["readme.rst", "CLAUDE.md", "api/AGENTS.md"]),
        (MONOREPO, {"folder": ".\\website"}, ["package.json", "website/package.json"]),
    ],
)
def test_only_the_files_that_were_asked_for_are_read(paths, options, expected):
    assert context.files_to_read(paths, ContextOptions(**options)) == expected


@pytest.mark.parametrize(
    ("files", "summary", "warnings"),
    [
        ({"README.md": "# Shop\n"}, "# Shop", ()),
        ({}, None, ("There is no README.",)),
        ({"README.md": FORBIDDEN}, None, ("README.md could not be read: the token may not.",)),
    ],
)
def test_a_missing_readme_is_told_apart_from_an_unread_one(files, summary, warnings):
    result = described(files)
    assert (result.readme_summary, result.warnings) == (summary, warnings)


EVERYTHING = dict.fromkeys(["include_workflows", "include_governance", "include_agent_instructions"], True)
GOVERNED = {CI: "", ".github/CODEOWNERS": "", "SECURITY.md": "", "src/security.py": "", "AGENTS.md": "Use tabs."}


def test_optional_parts_are_there_only_if_they_were_asked_for():
    result = described(GOVERNED, **EVERYTHING)
    assert result.workflows == ("ci.yml",)
    assert (result.governance.codeowners_found, result.governance.files) == (
        True,
        (".github/CODEOWNERS", "SECURITY.md"),
    )
    assert [(found.path, found.summary) for found in result.agent_instructions] == [("AGENTS.md", "Use tabs.")]
    bare = described(GOVERNED, include_readme=False)
    assert {bare.workflows, bare.governance, bare.agent_instructions, bare.policy, bare.open_issues, bare.open_prs} == {
        None
    }
    assert (bare.scripts, bare.warnings) == (None, ())


def test_a_codeowners_file_that_github_does_not_read_is_not_found():
    assert described({"CODEOWNERS.md": ""}, include_governance=True).governance.codeowners_found is False


@pytest.mark.parametrize(
    ("files", "gap", "workflows"), [({}, FORBIDDEN, None), ({}, None, ()), ({CI: ""}, CUT_SHORT, ("ci.yml",))]
)
def test_an_unlisted_repository_is_not_taken_for_an_empty_one(files, gap, workflows):
    assert described(files, paths_gap=gap, **EVERYTHING).workflows == workflows


def test_the_policy_says_whether_it_applies():
    sound = described(effective=policy_with(protectedPaths=["db/**"]), include_policy=True)
    assert (sound.policy.protected_paths, sound.policy.degraded, sound.policy_warnings) == (("db/**",), False, ())
    assert described(effective=policy_with(protectedPaths=3), include_policy=True).policy.degraded is True


@pytest.mark.parametrize(
    ("count", "gap", "numbers", "warning"),
    [
        (2, None, [1, 2], None),
        (3, None, [1, 2], "Only the newest open {} are listed."),
        (1, CUT_SHORT, [1], "Only the newest open {} are listed."),
        (1, FORBIDDEN, [1], "Open {} could not be read: the token may not."),
        (0, FORBIDDEN, None, "Open {} could not be read: the token may not."),
    ],
)
def test_open_work_is_listed_with_a_warning_if_any_may_be_missing(count, gap, numbers, warning):
    issues = [issue(number=9, is_pull=True)] + [issue(number=number + 1) for number in range(count)]
    pulls = [listed(number + 1) for number in range(count)]
    options = {"include_open_issues": True, "include_open_prs": True, "issue_limit": 2, "pr_limit": 2}
    result = described(
        {"README": "Shop"}, NO_POLICY, Listing(items=issues, gap=gap), Listing(items=pulls, gap=gap), **options
    )
    for shown in (result.open_issues, result.open_prs):
        assert (shown and [item.number for item in shown]) == numbers
    assert result.warnings == tuple(warning.format(what) for what in ("issues", "pull requests") if warning)


@pytest.mark.parametrize(
    ("count", "warnings"), [(200, ()), (201, ("Only the first 200 packages are shown; name a folder.",))]
)
def test_a_large_monorepo_says_that_packages_are_left_out(count, warnings):
    result = described({f"part{number}/go.mod": "" for number in range(count)}, include_readme=False)
    assert (len(result.packages), result.warnings) == (200, warnings)


def stack_of(files):
    return described(files, include_readme=False, include_package_json=True)


def test_a_package_json_gives_its_summary_scripts_and_frameworks():
    manifest = {"name": "shop", "version": 1, "scripts": {"test": "vitest", "a b": "true"}}
    manifest |= {"dependencies": {"next": "1", "react-is": "1"}, "devDependencies": []}
    result = stack_of({"package.json": json.dumps(manifest), "pnpm-lock.yaml": "", "notes.txt": '"django"'})
    assert result.package_json_summary == "name: shop\nscripts: test, a b\ndependencies: next, react-is"
    assert (result.package_manager, result.scripts, result.warnings) == ("pnpm", {"test": "vitest"}, ())
    assert result.tech_stack == ("JavaScript", "Next.js", "Vitest")


def test_without_a_package_json_the_scripts_are_the_first_commands_that_the_root_declares():
    files = {"go.mod": "", "Makefile": makefile("test", "check"), "api/go.mod": "", "api/Makefile": makefile("lint")}
    result = stack_of(files)
    assert (result.scripts, result.package_json_summary, result.tech_stack) == ({"test": "make test"}, None, ("Go",))
    assert result.warnings == ()


@pytest.mark.parametrize(("text", "warnings"), [("{", ("package.json is not valid JSON.",)), ("{}\n", ())])
def test_only_an_invalid_package_json_gets_a_warning(text, warnings):
    assert stack_of({"package.json": text}).warnings == warnings
