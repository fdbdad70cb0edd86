import pytest

from depone.core.change import Document
from depone.policy import project_rules

PATHS = ["a.ts", "src/b.ts", "src/c.py", "docs/d.md"]
CURSOR = ".cursor/rules/a.mdc"
COPILOT = ".github/instructions/a.md"
CLAUDE = ".claude/rules/a.md"
KIRO = ".kiro/steering/a.md"
DUO = ".gitlab/duo/mr-review-instructions.yaml"


def found(files, paths=PATHS):
    return project_rules.for_paths(paths, [Document(path=path, text=text) for path, text in files.items()])


def test_only_files_that_may_speak_of_the_paths_are_read():
    wanted = [
        "CODEOWNERS",
        ".coderabbit.yml",
        CURSOR,
        ".cursorrules",
        DUO,
        "AGENTS.md",
        "src/Claude.md",
        "src/a/QWEN.md",
    ]
    others = ["docs/CODEOWNERS", "docs/AGENTS.md", "README.md", ".cursor/rules/a.txt", "src/a/b/GEMINI.md"]
    assert project_rules.files_to_read(others + wanted, ["src/a/b.py"]) == wanted


@pytest.mark.parametrize(
    ("path", "covered"),
    [("AGENTS.md", PATHS), ("src/AGENTS.md", PATHS[1:3]), (".github/copilot-instructions.md", PATHS)],
)
def test_plain_instructions_cover_their_folder_or_the_repository(path, covered):
    (rule,) = found({path: "\nBe brief.\n"}).rules
    assert (rule.kind, rule.source, list(rule.paths), rule.text) == ("instructions", f"{path}:1", covered, "Be brief.")


def test_an_empty_file_or_one_for_other_paths_gives_no_rule():
    assert found({"AGENTS.md": " \n", "lib/AGENTS.md": "Be brief."}) == project_rules.Found()


@pytest.mark.parametrize(
    ("path", "front", "covered"),
    [
        (CURSOR, "globs: *.ts", ["a.ts", "src/b.ts"]),
        (CURSOR, "globs: src/*.{ts, py},docs/** # and docs", PATHS[1:]),
        (CURSOR, "globs: *.ts\nalwaysApply: true", PATHS),
        (CURSOR, "globs:\nalwaysApply: false", []),
        (COPILOT, "applyTo: '*.ts'", ["a.ts"]),
        (COPILOT, "description: On request", []),
        (CLAUDE, 'paths:\n  - "./src/**"\n  - "!**/*.py"\nother: docs/**', ["src/b.ts"]),
        (CLAUDE, 'paths: ["/a.ts", "docs/**"]', ["a.ts", "docs/d.md"]),
        (CLAUDE, "paths: []", PATHS),
        (KIRO, "inclusion: fileMatch\nfileMatchPattern: 'docs/*'", ["docs/d.md"]),
        (KIRO, "inclusion: always", PATHS),
        (KIRO, "inclusion: manual", []),
    ],
)
def test_front_matter_says_which_paths_a_rule_covers(path, front, covered):
    rules = found({path: f"---\n{front}\n---\nBe brief."}).rules
    expected = [(f"{path}:1", covered, "Be brief.")] if covered else []
    assert [(rule.source, list(rule.paths), rule.text) for rule in rules] == expected


def test_a_rule_without_front_matter_covers_everything_unless_its_tool_needs_globs():
    rules = found({CLAUDE: "Be brief.", CURSOR: "Be kind."}).rules
    assert [(rule.text, rule.applies_to) for rule in rules] == [("Be brief.", ("**",))]


def test_each_of_coderabbits_entries_is_a_rule_at_its_line():
    text = """reviews:
  path_instructions:
    - {instructions: Be kind.}
    - just text
    - {path: "**", instructions: [1]}
    - {path: "src/*.py", instructions: Be brief.}
"""
    assert [(rule.source, list(rule.paths), rule.text) for rule in found({".coderabbit.yaml": text}).rules] == [
        (".coderabbit.yaml:6", ["src/c.py"], "Be brief."),
        (".coderabbit.yaml:3", PATHS, "Be kind."),
    ]


def test_gitlabs_filters_match_at_any_depth():
    (rule,) = found({DUO: "instructions:\n- {fileFilters: ['*.ts', '!a.*'], instructions: Be brief.}"}).rules
    assert (rule.source, rule.paths) == (f"{DUO}:2", ("src/b.ts",))


@pytest.mark.parametrize("text", ["", "[a]", "reviews: 1", "reviews: {path_instructions: 1}"])
def test_settings_without_instructions_are_no_problem(text):
    assert found({".coderabbit.yaml": text}) == project_rules.Found()


def test_the_last_matching_line_owns_a_path_and_the_nearest_rule_comes_first():
    rules = found({"CODEOWNERS": "* @all\n/src/ @ann @bob\n/docs/"}).rules
    assert [(rule.kind, rule.source, rule.applies_to, rule.paths, rule.text) for rule in rules] == [
        ("owners", "CODEOWNERS:2", ("src/",), ("src/b.ts", "src/c.py"), "Owned by @ann or @bob."),
        ("owners", "CODEOWNERS:1", ("*",), ("a.ts",), "Owned by @all."),
    ]


def test_a_file_that_cannot_be_read_is_named():
    documents = [
        Document(path="AGENTS.md", unread="it is a link"),
        Document(path=DUO, text="a: 1\na: 2"),
        Document(path=".coderabbit.yaml", text="\x01"),
    ]
    link, repeated, binary = project_rules.for_paths(PATHS, documents).problems
    assert link == "AGENTS.md was not read: it is a link."
    assert repeated == f"{DUO}:2 was not read: the key 'a' is repeated."
    assert binary.startswith(".coderabbit.yaml:1 was not read: ")


@pytest.mark.parametrize(
    ("count", "problems"), [(20, ()), (21, ("These apply too, and are left out for length: .claude/rules/20.md:1.",))]
)
def test_twenty_rules_are_shown_and_the_others_named(count, problems):
    result = found({f".claude/rules/{number}.md": "Be brief." for number in range(count)})
    assert (len(result.rules), result.problems) == (20, problems)


def test_a_long_rule_is_shown_by_its_beginning():
    (rule,) = found({"AGENTS.md": "Be brief. " * 150 + "The end."}).rules
    shown = project_rules.bounded(rule).text
    assert shown.startswith("Be brief. " * 140)
    assert "The end." not in shown
