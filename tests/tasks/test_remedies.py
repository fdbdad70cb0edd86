"""Every command that Depone advises works in the state in which it is advised, and "Next" leads to acceptance."""

import json
import re
import shlex
import shutil

import pytest

from depone import cli
from depone.cli import console
from depone.guard.decide import objection_to
from depone.guard.standing import GuardRules
from depone.tasks.commands import guarding, task
from guarded import fill, start, step, write
from support import Project, policy

GUIDE = "docs/the guide.md"
DOCUMENTS = {
    "analysis.md": "## Requirement\nClearer.\n## Evidence\nThe guide.\n## Risks\nNone known.\n",
    "plan.md": "## Approach\nReword.\n## Steps\n1. Edit.\n## Validation\nRead it.\n",
    "slices.md": "## All\nPaths: docs/\n",
}
# What a user would put in the place of each capitalised word.
BLANKS = {"GOAL": "Reword", "GLOB": "docs/**", "TEXT": "The shorter one", "PATH": "stray.py"}


def light(project, **options):
    start(project, "Reword the guide", "docs/**", **options)
    return project.write({GUIDE: "Reworded.\n"})


def planned(project):
    fill(project, start(project, "Reword the guide", "docs/**", mode="standard"), plan=DOCUMENTS["plan.md"])
    step(project, "advance")
    return project.write({GUIDE: "Reworded.\n"})


def without_a_task(project):
    pass


def at_high_risk(project):
    start(project, "Reword the guide", "docs/**", risk="high")


def with_each_stage_to_confirm(project):
    start(project.commit(policy("tasks: {confirmStages: true}")), "Reword the guide", "docs/**", mode="standard")


def with_a_question(project):
    step(light(project), "ask", text="Which title?", looked_at=(GUIDE,))


def with_strays(project):
    light(project, forbid=("docs/old/**",)).write({"-a b.py": "", "docs/old/a.md": "Old.\n"})


def outgrown(project):
    light(project).write({f"docs/{number}.md": "New.\n" for number in range(11)})


def with_a_damaged_file(project):
    (card,) = planned(project).root.glob(".depone/tasks/*/progress.md")
    card.unlink()


def stashed(project):
    planned(project).git("stash", "-u")


def accepted_and_then_strayed(project):
    step(planned(project), "accept")
    project.commit().write({"stray.py": ""})


def closed(project):
    task.close(planned(project).root)


def on_a_branch_split_off_its_own(project):
    planned(project).commit().git("switch", "-qc", "other")


def with_its_branch_deleted(project):
    light(project).git("switch", "-q", "main")
    project.git("branch", "-D", "work")


def in_a_fresh_clone(project):
    planned(project).commit()
    shutil.rmtree(project.root / ".git/depone")


STATES = [
    without_a_task,
    at_high_risk,
    with_each_stage_to_confirm,
    with_a_question,
    with_strays,
    outgrown,
    with_a_damaged_file,
    stashed,
    accepted_and_then_strayed,
    closed,
    on_a_branch_split_off_its_own,
    with_its_branch_deleted,
    in_a_fresh_clone,
]


@pytest.fixture
def run(home, monkeypatch, capsys):
    """Runs a printed command as a person at a terminal would, and returns its exit status and its output."""
    monkeypatch.setattr(console, "at_terminal", lambda: True)

    def run(project, command):
        program, *words = [BLANKS.get(word, word) for word in shlex.split(command)]
        if program == "git":
            return 0, project.git(*words)
        monkeypatch.chdir(project.root)
        capsys.readouterr()
        status = cli.run([*words, "--format", "json"])
        out, err = capsys.readouterr()
        return status, out or err

    return run


def commands_in(texts):
    return list(dict.fromkeys(re.findall(r"`((?:depone task|git) [^`]+)`", " ".join(texts))))


def remedies_here(project):
    """Return the commands that a status, a check and a refused step advise as a way on from the present state."""
    status = task.status(project.root)
    texts = [*status.next_steps[:1], *status.elsewhere]
    checked = project.read().assessment
    texts += [finding.remedy for finding in checked.findings]
    for item in checked.evidence:
        texts += item.recommended_next_actions
    return commands_in(texts)


def do_as_told(project, run, advice):
    """Take the first step of "Next", as an agent or a person would."""
    if advice.startswith("Fill in"):
        for path in re.findall(r"\.depone/\S+\.md", advice):
            text = DOCUMENTS[path.rpartition("/")[2]]
            assert (project.root / path).read_text() != text, f"{path} is filled in already"
            project.write({path: text})
    elif advice.startswith("Make the change"):
        project.write({GUIDE: "Reworded again.\n"})
    else:
        status, said = run(project, commands_in([advice])[0])
        assert status == 0, f"{advice}\n{said}"


def test_the_guards_advice_for_a_refused_edit_leads_to_that_edit(project, run):
    path = "-it's new.md"
    light(project.commit())
    rules = GuardRules(json.loads(guarding.rules(project.root)))
    _, advice = objection_to(path, rules)
    do_as_told(project, run, advice)
    do_as_told(project, run, task.status(project.root).next_steps[0])
    assert write(project, path) is None


@pytest.mark.parametrize("reach", STATES)
def test_every_remedy_works_and_next_leads_to_acceptance(project, run, tmp_path, reach):
    project.commit({GUIDE: "A guide.\n"}).git("switch", "-qc", "work")
    reach(project)

    remedies = remedies_here(project)
    assert remedies or task.status(project.root).next_steps[0].startswith("Fill in")
    for number, command in enumerate(remedies):
        copy = Project(shutil.copytree(project.root, tmp_path / f"copy-{number}", symlinks=True))
        status, said = run(copy, command)
        assert status == 0, f"{command}\n{said}"

    for _ in range(12):
        report = task.status(project.root)
        if report.stage == "accepted":
            return
        if report.task and report.task.waiting:
            assert "accept" not in json.dumps(report.next_steps)
        do_as_told(project, run, report.next_steps[0])
    pytest.fail(f"The advice goes round in a circle: {report.next_steps}")
