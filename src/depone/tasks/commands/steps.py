"""The transitions of an open task. Each answers with a report, which says why if it was refused."""

import getpass
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from depone.check.collect import intent
from depone.check.models.task import Approval, Task
from depone.check.rules import task_scope
from depone.core.choices import Reported, WorkType
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.core.text import listing
from depone.system.git.repository import Repository
from depone.tasks import views
from depone.tasks.collect import cards, extensions, record
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.commands import asking, reporting, resuming, starting, typed, verifying
from depone.tasks.models.task import TaskReport
from depone.tasks.rules import bugs, ceremony, documents, gates, widening


@dataclass(frozen=True)
class Account:
    """What the author says of a change: the tests that it corrects, its kind, and a bug's cause and reproduction."""

    intended: Sequence[str] = ()
    work_type: WorkType | None = None
    cause: str | None = None
    reproduction: str | None = None


@dataclass
class Steps:
    """The steps that the open task can take. `check` is the result of a check that one of them has run."""

    change: TaskChange
    progress: Callable[[str], None]
    warn: Callable[[str], None]
    check: Assessment | None = None
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, repo: Repository, progress: Callable[[str], None], warn: Callable[[str], None], *, reopens: bool = False
    ) -> "Steps":
        """Return the steps of the open task. Raises DeponeError if there is none.

        A check holds a branch to the tasks whose files it has, and its remedies name these steps. So such a task is
        taken up if the ledger does not know it, and with `reopens` also if it is accepted.
        """
        found = record.by_place(repo)
        task = found.here
        if task is None or not task.is_open:
            carded = [other for other in _others_on_this_branch(found) if other.is_open or reopens]
            if not carded:
                raise no_open_task(found)
            task = resuming.resume(repo, carded[-1].id)
        return cls(TaskChange.in_work_tree(repo, task), progress, warn)

    @property
    def task(self) -> Task:
        return self.change.task

    @property
    def facts(self) -> gates.Facts:
        return self.change.facts

    def report(self, message: str, blockers: Sequence[str] | None = None) -> TaskReport:
        """Return a report on the task as it now stands. With `blockers`, even none, the step was refused."""
        result = reporting.report(self.change, message, blockers)
        return result.model_copy(update={"check": self.check, "warnings": tuple(self.warnings)})

    def advance(self) -> TaskReport:
        """Move on to the next slice, or else to the next stage."""
        self._take_up_documents()
        before = self.task
        refusal = self._prepare()
        if refusal and self.task.mode != before.mode and not before.is_planning:
            # The task has moved on to the documents that it now needs, which is what was asked.
            return refusal.model_copy(update={"ok": True})
        if refusal:
            return refusal
        facts = self.facts
        if gates.next_stage(self.task) == "accepted":
            return self.report("There is no further stage.", ["What is left is to accept the task."])
        blockers = gates.to_advance(self.task, facts)
        to_next_slice = gates.has_further_slice(self.task)
        if not blockers and (to_next_slice or self.task.stage == "verification"):
            self._check_unless_passed()
            blockers = gates.unproven(self.task, self.facts)
        if not blockers:
            blockers = extensions.validate(self.change, gates.checkpoints_after_stage(self.task), self.progress)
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

    def verify(self, account: Account) -> TaskReport:
        """Check the change."""
        refusal = self._prepare(account)
        if refusal:
            return refusal
        blockers = gates.questions(self.task)
        if self.task.is_planning:
            blockers.append(f"The task is at its {self.task.stage} stage.")
        if not blockers and not self.facts.changed:
            blockers = gates.unproven(self.task, self.facts)
        if blockers:
            return self.report("Nothing was checked.", blockers)
        passed = self._run_check()
        if passed:
            return self.report("The check passed.")
        return self.report("The check did not pass.", [stray.reason for stray in self.facts.strays[:20]])

    def accept(self, account: Account) -> TaskReport:
        """Check the change, and end the task as done if nothing stands in the way."""
        refusal = self._prepare(account)
        if refusal:
            return refusal
        if not gates.before_the_last_check(self.task, self.facts):
            self._check_unless_passed()
        checkpoints = gates.checkpoints_at_acceptance(self.task)
        blockers = gates.to_accept(self.task, self.facts)
        if not blockers:
            blockers = extensions.validate(self.change, checkpoints, self.progress)
        if blockers:
            return self.report("The task is not accepted.", blockers)
        passed = dict.fromkeys([*self.task.checkpoints, "CP5"], "passed")
        accepted = self.task.but(stage="accepted", checkpoints=passed, changed=self.facts.changed)
        found = record.by_place(self.change.repo)
        self.warnings += found.loose_files()
        if not accepted.folder and _others_on_this_branch(found):
            # A check holds this branch to other tasks' scopes, and only a card tells it of this task's paths.
            accepted = accepted.but(cards="required")
        self._save(accepted, "accepted")
        return self.report("The task is accepted.")

    def ask(
        self, text: str, looked_at: Sequence[str], deviation: Reported | None, allow: Sequence[str] = ()
    ) -> TaskReport:
        """Record a question for a person. A yes to it adds `allow`, or the paths that it asks for, to the scope."""
        question = asking.question(self.change, text, looked_at, allow, deviation)
        self._save(self.task.but(questions=(*self.task.questions, question)), f"question {question.id} asked")
        return self.report(f"Question {question.id} is recorded. The task waits for its answer.")

    def answer(self, text: str, number: int | None, at_terminal: bool) -> TaskReport:
        """Answer a question, by default the first that waits. Raises DeponeError if no such one does."""
        matching = [question for question in self.task.waiting if number in (None, question.id)]
        if not matching:
            raise DeponeError("No such question is waiting.", "See `depone task status`.")
        question = matching[0]
        fields = {"answer": typed.line(text, "The answer"), "answered_at": now(), "at_terminal": at_terminal}
        questions = list(self.task.questions)
        questions[questions.index(question)] = question.model_copy(update=fields)
        after = self.task.but(questions=tuple(questions))
        event = f"question {question.id} answered"
        message = f"The answer to question {question.id} is recorded as a decision."
        if question.allow and widening.is_yes(text):
            after = widening.widened(after, question.allow)
            event += f", which added {listing(question.allow)} to the scope"
            message += f" It adds {listing(question.allow)} to the scope."
        elif question.allow:
            message += " It is no plain yes, so the scope stays. `depone task approve --allow GLOB` widens it."
        self._save(after, event)
        return self.report(message)

    def approve(self, allow: Sequence[str]) -> TaskReport:
        """Approve the documents and the change as they are. With `allow`, approve only that much more scope."""
        facts = self.facts
        who = getpass.getuser()
        patterns = typed.patterns(self.change.repo, allow, "--allow")
        if patterns:
            self._save(widening.widened(self.task, patterns), f"{who} added {', '.join(patterns)} to the scope")
            return self.report("The scope is widened.")
        approval = Approval(
            by=who, at=now(), documents=documents.stamp(facts.texts), tree=facts.tree, step=self.task.step
        )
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

    def _prepare(self, account: Account | None = None) -> TaskReport | None:
        """Note the author's account, and weigh the task again. Return a refusal if the step cannot be taken."""
        interruption = reporting.interruption(self.change)
        if interruption:
            return self.report("Nothing was done.", [interruption])
        if account:
            self._note(account)
        self._note_what_came_from_elsewhere()
        before = self.task
        after = self.change.weighed(before)
        if after != before:
            self._save(after, f"rose to {after.mode} mode at {after.risk} risk")
        if after.mode == before.mode:
            return None
        new_reasons = after.reasons[len(before.reasons) :]
        return self.report(f"The change has outgrown a {before.mode} task.", new_reasons)

    def _note(self, account: Account) -> None:
        """Keep what the author says with the task. Each new part takes the place of the old."""
        after = self.task
        claims = intent.typed_claims(account.intended)
        if claims and claims != after.intended:
            after = after.but(intended=claims, verification=None)
            if after.approval:
                # What a person approved did not have these claims in it.
                after = after.but(approval=after.approval.model_copy(update={"tree": ""}))
        if account.cause is not None:
            after = after.but(cause=typed.line(account.cause, "The root cause"))
            if after.work_type not in ("bugfix", "security"):
                after = after.but(work_type="bugfix", type_from="flag")
        if account.reproduction is not None:
            after = after.but(reproduction=typed.command(account.reproduction))
        if account.work_type:
            after = after.but(work_type=account.work_type, type_from="flag")
        if account.work_type not in (None, self.task.work_type):
            # What a check demands depends on the kind of work.
            after = after.but(verification=None)
        if after != self.task:
            self._save(after, f"took its author's account of this {after.work_type}")

    def _note_what_came_from_elsewhere(self) -> None:
        """Add it to the paths that the task carries, since CI sees a picked commit as a part of the change."""
        change = self.change
        task = self.task
        if change.start == task.start:
            return
        paths = starting.paths_changed_before(change.repo, change.repo.commit("HEAD"), change.start, task.root)
        if not set(paths).issubset(task.carried):
            self._save(task.but(carried=paths), "took in changes from other branches")

    def _take_up_documents(self) -> None:
        """Have a task go through every stage if its author has written an analysis for it, unasked."""
        task = self.task
        if task.mode == "light" and (self.change.repo.root / task.root / task.id / "analysis.md").is_file():
            after = task.but(mode="controlled", stage="analysis", reasons=(*task.reasons, "It has an analysis."))
            self._save(after, "rose to controlled mode")

    def _check_unless_passed(self) -> None:
        if self.facts.changed and gates.evidence(self.task, self.facts) != "passed":
            self._run_check()

    def _run_check(self) -> bool:
        """Check the change and record that. Return whether it passed, and still holds for the work tree."""
        self.check, verification = verifying.check(self.change, self.progress, self.warn)
        strays = tuple(stray.path for stray in self.facts.strays[:100])
        after = ceremony.after_run(self.task, verification.passed).but(verification=verification, strays=strays)
        after = self.change.weighed(bugs.after_check(after, self.change.settings.policy))
        self._save(after, f"checked tree {verification.tree[:8]}: {verification.verdict}")
        # Files may have been edited while the tests ran.
        self.change = TaskChange.in_work_tree(self.change.repo, self.task)
        return verification.passed and self.facts.tree == verification.tree

    def _save(self, after: Task, event: str) -> None:
        before = self.task
        policy = self.change.settings.policy
        saved = record.save(self.change.repo, before, after, event)
        self.change = replace(self.change, task=saved)
        self.warnings += extensions.after_transition(self.change.repo, policy, before, saved)


def _others_on_this_branch(found: record.Sorted) -> list[Task]:
    """Return the tasks whose files are in this branch's change, apart from those that wait elsewhere."""
    waiting = {task.id for task in found.elsewhere}
    return [task for task in resuming.in_the_change(found.position.repo) if task.id not in waiting]


def no_open_task(found: record.Sorted) -> DeponeError:
    """Return the error for a step without a task, with the ways to get one that work here."""
    remedies = ['Run `depone task start "GOAL"`.', *list(found.whereabouts().values())[:3]]
    last = found.here
    if last:
        remedies.append(f"The last task is {last.stage}, and `depone task resume {last.id}` reopens it.")
    return DeponeError("No task is open here.", " ".join(remedies))
