"""The transitions of an open task. Each answers with a report, which says why if it was refused."""

import getpass
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from depone.check.collect import intent
from depone.check.models.task import Approval, Question, Task
from depone.check.rules import task_scope
from depone.core.choices import Reported
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.ledger import store
from depone.system.git.repository import Repository
from depone.tasks import views
from depone.tasks.collect import cards, record
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.commands import typed, verifying
from depone.tasks.models.task import TaskReport
from depone.tasks.rules import ceremony, documents, gates

_RECOVER = "The task's files disagree with the ledger. Run `depone task recover`."


@dataclass
class Steps:
    """The steps that the open task can take. `check` is the result of a check that one of them has run."""

    change: TaskChange
    progress: Callable[[str], None]
    warn: Callable[[str], None]
    check: Assessment | None = None

    @classmethod
    def of(cls, repo: Repository, progress: Callable[[str], None], warn: Callable[[str], None]) -> "Steps":
        """Return the steps of the open task. Raises DeponeError if there is none."""
        task = record.opened(repo)
        if task is None:
            raise DeponeError("No task is open here.", 'Run `depone task start "GOAL"`, or `depone task resume`.')
        return cls(TaskChange.in_work_tree(repo, task), progress, warn)

    @property
    def task(self) -> Task:
        return self.change.task

    @property
    def facts(self) -> gates.Facts:
        return self.change.facts

    def report(self, message: str, blockers: Sequence[str] | None = None) -> TaskReport:
        """Return a report on the task as it now stands. With `blockers`, even none, the step was refused."""
        return report(self.change, message, blockers).model_copy(update={"check": self.check})

    def advance(self) -> TaskReport:
        """Move on to the next slice, or else to the next stage."""
        refusal = self._prepare()
        if refusal:
            return refusal
        facts = self.facts
        blockers = gates.to_advance(self.task, facts)
        if gates.next_stage(self.task) == "accepted":
            return self.report("There is no further stage.", [*blockers, "What is left is `depone task accept`."])
        to_next_slice = gates.has_further_slice(self.task)
        if not blockers and (to_next_slice or self.task.stage == "verification"):
            self._check_unless_passed()
            blockers = gates.unproven(self.task, self.facts)
        if blockers:
            return self.report(f"The task stays at its {self.task.stage} stage.", blockers)

        task = self.task
        if to_next_slice:
            after = task.but(slice=task.slice + 1, verification=None)
            event = f"advanced to slice {after.slice + 1}"
        else:
            after = task.but(stage=gates.next_stage(task))
            event = f"advanced to {after.stage}"
        after = after.but(checkpoints=dict.fromkeys(gates.checkpoints_after_stage(task), "passed"))
        if task.stage == "slices":
            slices, _ = documents.slices(task, facts.texts)
            after = after.but(slices=slices, slice=0)
        self._save(after, event)
        return self.report(f"The task {event}.")

    def verify(self, intended: Sequence[str] = ()) -> TaskReport:
        """Check the change. Claims stay with the task, and new ones take the place of the old."""
        claims = intent.typed_claims(intended)
        refusal = self._prepare()
        if refusal:
            return refusal
        blockers = gates.questions(self.task)
        if self.task.is_planning:
            blockers.append(f"The task is at its {self.task.stage} stage.")
        if not blockers and not self.facts.changed:
            blockers = gates.unproven(self.task, self.facts)
        if blockers:
            return self.report("Nothing was checked.", blockers)
        if claims and claims != self.task.intended:
            after = self.task.but(intended=claims)
            if after.approval:
                # What a person approved did not have these claims in it.
                after = after.but(approval=after.approval.model_copy(update={"tree": ""}))
            self._save(after, "claimed that tests were corrected")
        passed = self._run_check()
        if passed:
            return self.report("The check passed.")
        return self.report("The check did not pass.", [stray.reason for stray in self.facts.strays[:20]])

    def accept(self) -> TaskReport:
        """End the task as done, if nothing stands in the way."""
        refusal = self._prepare()
        if refusal:
            return refusal
        # A plain check of this tree may have had another base, so the task's own is run, mostly from its cache.
        plain_checks = store.latest(self.change.repo.state_dir, "check", self.change.whole_tree, 1)
        if plain_checks and gates.unproven(self.task, self.facts) == gates.to_accept(self.task, self.facts):
            self._check_unless_passed()
        blockers = gates.to_accept(self.task, self.facts)
        if blockers:
            return self.report("The task is not accepted.", blockers)
        passed = dict.fromkeys([*self.task.checkpoints, "CP5"], "passed")
        self._save(self.task.but(stage="accepted", checkpoints=passed, changed=self.facts.changed), "accepted")
        return self.report("The task is accepted.")

    def ask(self, text: str, looked_at: Sequence[str], deviation: Reported | None) -> TaskReport:
        """Record a question for a person. Raises DeponeError unless it cites a file of the repository."""
        citations = tuple(typed.line(citation, "A citation") for citation in looked_at[:50])
        # Only what the repository cannot answer is worth a person's time.
        if not any(_cites_a_file(self.change.repo.root, citation) for citation in citations):
            cause = "A question has to cite what was looked at first, and none of its citations is a file here."
            raise DeponeError(cause, "Add --looked-at PATH[:LINE] for each file that did not answer it.")
        number = len(self.task.questions) + 1
        question = Question(id=number, text=typed.line(text, "The question"), looked_at=citations, deviation=deviation)
        self._save(self.task.but(questions=(*self.task.questions, question)), f"question {number} asked")
        return self.report(f"Question {number} is recorded. The task waits for its answer.")

    def answer(self, text: str, number: int | None, at_terminal: bool) -> TaskReport:
        """Answer a question, by default the first that waits. Raises DeponeError if no such one does."""
        matching = [question for question in self.task.waiting if number in (None, question.id)]
        if not matching:
            raise DeponeError("No such question is waiting.", "See `depone task status`.")
        question = matching[0]
        fields = {"answer": typed.line(text, "The answer"), "answered_at": now(), "at_terminal": at_terminal}
        questions = list(self.task.questions)
        questions[questions.index(question)] = question.model_copy(update=fields)
        self._save(self.task.but(questions=tuple(questions)), f"question {question.id} answered")
        return self.report(f"The answer to question {question.id} is recorded as a decision.")

    def approve(self, allow: Sequence[str]) -> TaskReport:
        """Approve the documents and the change as they are. With `allow`, approve only that much more scope."""
        facts = self.facts
        who = getpass.getuser()
        patterns = typed.patterns(self.change.repo, allow, "--allow")
        if patterns:
            self._save(_with_wider_scope(self.task, patterns), f"{who} added {', '.join(patterns)} to the scope")
            return self.report("The scope is widened.")
        approval = Approval(by=who, at=now(), documents=documents.stamp(facts.texts), tree=facts.tree)
        self._save(self.task.but(approval=approval), f"{who} approved tree {facts.tree[:8]} and the documents")
        return self.report("The documents and the change are approved as they are now. An edit voids that.")

    def close(self) -> TaskReport:
        """End the task without accepting it."""
        self._save(self.task.but(stage="closed"), "closed without acceptance")
        return self.report("The task is closed, and its edits stay. `depone task undo` can still take them back.")

    def handoff(self, notes: Sequence[str]) -> TaskReport:
        """Record where the task stands, for whoever takes it up. New notes take the place of the old."""
        new_notes = tuple(typed.line(note, "A note") for note in notes[:20])
        self._save(self.task.but(notes=new_notes or self.task.notes, handed_over=self.facts.tree), "handed over")
        result = self.report("This is where the task stands.")
        if not self.task.folder:
            return result
        repo = self.change.repo
        cards.write(repo, repo.root / self.task.folder / task_scope.HANDOFF, views.report(result).markdown())
        first_step = f"Commit {self.task.folder}/ with the change. Elsewhere, run `depone task resume`."
        return result.model_copy(update={"next_steps": (first_step, *result.next_steps)})

    def _prepare(self) -> TaskReport | None:
        """Weigh the task again before a step. Return a refusal if its files are out of step, or its mode has risen."""
        if self.change.out_of_step:
            return self.report("Nothing was done.", [_RECOVER])
        before = self.task
        after = self.change.weighed(before)
        if after != before:
            self._save(after, f"rose to {after.mode} mode at {after.risk} risk")
        if after.mode == before.mode:
            return None
        new_reasons = after.reasons[len(before.reasons) :]
        return self.report(f"The change has outgrown a {before.mode} task.", new_reasons)

    def _check_unless_passed(self) -> None:
        if self.facts.changed and gates.evidence(self.task, self.facts) != "passed":
            self._run_check()

    def _run_check(self) -> bool:
        """Check the change and record that. Return whether it passed, and still holds for the work tree."""
        self.check, verification = verifying.check(self.change, self.progress, self.warn)
        strays = tuple(stray.path for stray in self.facts.strays[:100])
        after = self.change.weighed(ceremony.after_run(self.task, verification.passed))
        after = after.but(verification=verification, strays=strays)
        self._save(after, f"checked tree {verification.tree[:8]}: {verification.verdict}")
        # Files may have been edited while the tests ran.
        self.change = TaskChange.in_work_tree(self.change.repo, self.task)
        return verification.passed and self.facts.tree == verification.tree

    def _save(self, after: Task, event: str) -> None:
        saved = record.save(self.change.repo, self.task, after, event)
        self.change = replace(self.change, task=saved)


def _cites_a_file(root: Path, citation: str) -> bool:
    """Return whether a citation, or its first word, is a path of the repository. A line or an anchor may follow it."""
    first_word = citation.split()[0].rstrip(":,")
    for text in (citation, first_word):
        path = re.sub(r"(:[\d-]+|#.*)$", "", text)
        # The system would refuse to look up a longer name.
        if len(path) < 250 and (root / path).exists() and (root / path).resolve().is_relative_to(root):
            return True
    return False


def _with_wider_scope(task: Task, patterns: tuple[str, ...]) -> Task:
    allowed = task.allow or ("**",)  # A task without a scope may change everything, and still may afterwards.
    return task.but(
        allow=tuple(dict.fromkeys(allowed + patterns)),
        forbid=tuple(pattern for pattern in task.forbid if pattern not in patterns),
        added=task.added + patterns,
    )


def report(change: TaskChange, message: str, blockers: Sequence[str] | None = None) -> TaskReport:
    """Return a report on a task, with what is in its way and what comes next. With `blockers`, a step was refused."""
    task = change.task
    result = TaskReport(
        ok=blockers is None,
        message=message,
        **task.model_dump(include={"id", "mode", "stage", "risk", "stage_epoch"}),
        changed=task.changed,
        task=task,
    )
    if not task.is_open:
        return result.model_copy(update={"next_steps": _steps_after_the_end(task)})

    facts = change.facts
    weighed = change.weighed(task)
    if weighed.mode != task.mode:
        in_the_way = [f"The change needs a {weighed.mode} task. {weighed.reasons[-1]}"]
        next_steps = ["Run `depone task advance`."]
    else:
        in_the_way = _in_the_way(change)
        next_steps = _next_steps(task, facts)
    if blockers is None and not facts.changed and not task.is_planning:
        # That nothing has changed yet is no news, unless a step was refused for it.
        nothing_changed = gates.unproven(task, facts)
        in_the_way = [blocker for blocker in in_the_way if blocker not in nothing_changed]
    update = {
        "changed": facts.changed,
        "evidence": gates.evidence(task, facts),
        "next_steps": tuple(next_steps),
        "blockers": tuple(blockers or in_the_way),
        "mode": weighed.mode,
        "risk": weighed.risk,
    }
    return result.model_copy(update=update)


def _in_the_way(change: TaskChange) -> list[str]:
    """Return what would refuse an open task's next step."""
    if change.out_of_step:
        return [_RECOVER]
    if gates.next_stage(change.task) == "accepted":
        return gates.to_accept(change.task, change.facts)
    return gates.to_advance(change.task, change.facts)


def _next_steps(task: Task, facts: gates.Facts) -> list[str]:
    """Return the work that an open task's stage still needs, and then the command that leaves the stage."""
    steps = []
    if task.is_planning:
        steps.append(f"Fill in the documents in {task.folder}/.")
    elif not gates.hold(task) and gates.evidence(task, facts) != "passed":
        steps.append("Make the change inside the scope, then run `depone task verify`.")
    if gates.next_stage(task) == "accepted":
        steps.append("Run `depone task accept`.")
    else:
        steps.append("Run `depone task advance`.")
    return steps


def _steps_after_the_end(task: Task) -> tuple[str, ...]:
    if task.stage != "accepted":
        return ()
    commit = "Commit the change."
    if task.folder:
        commit = f"Its card is {task.folder}/{task_scope.CARD}. Commit {task.root}/ with the change."
    return commit, "Open a pull request, and run `depone pr NUMBER`."
