import pytest

from support import needs

PATH = ".github/workflows/ci.yml"
READ = "permissions:\n  contents: read\n"
HEAD = "uses: actions/checkout@v4\n        with: {ref: '${{ github.event.pull_request.head.sha }}'}"
TITLE = 'run: echo "${{ github.event.pull_request.title }}"'


def workflow(on="pull_request", permissions=READ, step="run: make"):
    return f"on: {on}\n{permissions}jobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - {step}\n"


SIX = "permissions:\n" + "".join(
    f"  {s}: write\n" for s in ("contents", "issues", "packages", "actions", "checks", "pages")
)
CASES = {
    "checkout": (workflow("pull_request_target", step=HEAD), {("workflows.untrusted_checkout", "critical")}),
    "title": (workflow(step=TITLE), {("workflows.injection", "high")}),
    "privileged title": (
        workflow("[issues]", step=TITLE.replace("pull_request", "issue")),
        {("workflows.injection", "critical")},
    ),
    "write-all": (workflow(permissions="permissions: write-all\n"), {("workflows.permissions", "high")}),
    "six scopes": (workflow(permissions=SIX), {("workflows.permissions", "medium")}),
    "undeclared": (workflow(permissions=""), {("workflows.permissions", "low")}),
    "labeler": (workflow("pull_request_target", READ + "  pull-requests: write\n", "uses: actions/labeler@v5"), set()),
    "reusable": (workflow("workflow_call", ""), set()),
    "head of a plain pull request": (workflow(step=HEAD), set()),
}


@pytest.mark.parametrize("name", CASES)
def test_built_in_rules(project, name):
    text, expected = CASES[name]
    assert {(f.rule, f.severity) for f in project.commit().read({PATH: text}).assessment.findings} == expected


def test_what_the_base_had_is_not_blamed_on_the_change(project):
    project.commit({PATH: workflow(step=TITLE)})
    assert project.read({PATH: "name: CI\n" + workflow(step=TITLE)}).verdict == "ready"
    assert project.read({PATH: workflow(step=TITLE) + f"      - {TITLE} twice\n"}).one("workflows.injection").line == 9


def test_an_unreadable_workflow_needs_evidence(project):
    assert project.commit().read({PATH: "on: [push\n"}).verdict == "needs_evidence"


@needs("zizmor")
def test_only_the_bases_ignore_comments_count(project):
    step = (
        'run: echo "::set-env name=A::b"\n        env:\n'
        "          ACTIONS_ALLOW_UNSECURE_COMMANDS: %s # zizmor: ignore[insecure-commands]"
    )
    assert project.commit().read({PATH: workflow(step=step % "true")}, scan=True).verdict == "blocked"
    assert project.commit().read({PATH: "name: CI\n" + workflow(step=step % "true")}, scan=True).verdict == "ready"


@needs("zizmor")
def test_the_stock_labeler_is_fine_with_zizmor_too(project):
    assert project.commit().read({PATH: CASES["labeler"][0]}, scan=True).verdict == "ready"


def test_a_workflow_that_cannot_be_read_hides_nothing_in_the_next(project):
    change = {".github/workflows/a.yml": b"on: \xff\x00", PATH: workflow(step=TITLE)}
    assert project.commit().read(change).one("workflows.injection").path == PATH
