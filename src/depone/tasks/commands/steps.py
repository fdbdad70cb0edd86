"""The transitions of an open task. Each answers with a report, which says why if it was refused."""

import getpass
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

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
from depone.tasks.collect import cards, looking, record
from depone.tasks.collect.looking import Look
from depone.tasks.commands import starting, verifying
from depone.tasks.models.task import TaskReport
from depone.tasks.rules import ceremony, documents, gates

_RECOVER = "The task's files disagree with the ledger. Run `depone task recover`."


@dataclass
class Steps:
    look: Look
    progress: Callable[[str], None]
    warn: Callable[[str], None]
    check: Assessment | None = None

    @classmethod
    def of(cls, repo: Repository, progress: Callable[[str], None], warn: Callable[[str], None]) -> "Steps":
        return cls(Look.at(repo, looking.required(repo)), progress, warn)

    @property
    def task(self) -> Task:
        return self.look.task

    def report(self, message: str, blockers: Sequence[str] | None = None) -> TaskReport:
        """With `blockers`, the step was refused."""
        return report(self.look, message, blockers).model_copy(update={"check": self.check})

    def advance(self) -> TaskReport:
        if refusal := self._prepare():
            return refusal
        task, facts = self.task, self.look.facts
        blockers = gates.to_advance(task, facts)
        if gates.following(task) == "accepted":
            return self.report("There is no further stage.", [*blockers, "What is left is `depone task accept`."])
        more = task.stage == "execution" and task.slice + 1 < len(task.slices)
        if not blockers and (more or task.stage == "verification"):
            blockers = self._proven()
        if blockers:
            return self.report(f"The task stays at its {self.task.stage} stage.", blockers)
        task = self.task
        after = task.but(slice=task.slice + 1, verification=None) if more else task.but(stage=gates.following(task))
        after = after.but(checkpoints=dict.fromkeys(sorted({*task.checkpoints, *gates.passed_by(task)}), "passed"))
        if task.stage == "slices":
            after = after.but(slices=documents.slices(task, facts.texts)[0], slice=0)
        self._save(after, event := f"advanced to slice {after.slice + 1}" if more else f"advanced to {after.stage}")
        return self.report(f"The task {event}.")

    def verify(self, intended: Sequence[str] = ()) -> TaskReport:
        """Check the change. Claims stay with the task, and new ones take the place of the old."""
        claims = intent.typed_claims(intended)
        if refusal := self._prepare():
            return refusal
        blockers = [
            *gates.questions(self.task),
            *[f"The task is at its {self.task.stage} stage."] * self.task.is_planning,
        ]
        if blockers or not self.look.facts.changed:
            return self.report("Nothing was checked.", blockers or gates.unproven(self.task, self.look.facts))
        if claims and claims != self.task.intended:
            # What a person approved did not have these claims in it.
            approval = self.task.approval and self.task.approval.model_copy(update={"tree": ""})
            self._save(self.task.but(intended=claims, approval=approval), "claimed that tests were corrected")
        if self._run():
            return self.report("The check passed.")
        return self.report("The check did not pass.", [stray.reason for stray in self.look.facts.strays[:20]])

    def accept(self) -> TaskReport:
        if refusal := self._prepare():
            return refusal
        look = self.look
        # A plain check of this tree may have had another base, so the task's own is run, mostly from its cache.
        checked = store.latest(look.repo.state_dir, "check", look.whole, 1)
        unproven = gates.unproven(self.task, look.facts)
        if checked and look.facts.changed and unproven == gates.to_accept(self.task, look.facts):
            self._proven()
        if blockers := gates.to_accept(self.task, self.look.facts):
            return self.report("The task is not accepted.", blockers)
        passed = dict.fromkeys([*self.task.checkpoints, "CP5"], "passed")
        self._save(self.task.but(stage="accepted", checkpoints=passed, changed=self.look.facts.changed), "accepted")
        return self.report("The task is accepted.")

    def ask(self, text: str, looked_at: Sequence[str], deviation: Reported | None) -> TaskReport:
        """Only what the repository cannot answer is worth a person's time, so one citation must be a file of it."""
        cited = tuple(starting.worded(one, "A citation") for one in looked_at[:50])
        paths = [
            re.sub(r"(:[\d-]+|#.*)$", "", one) for whole in cited for one in (whole, whole.split()[0].rstrip(":,"))
        ]
        root = self.look.repo.root
        if not any(
            len(path) < 250 and (root / path).exists() and (root / path).resolve().is_relative_to(root)
            for path in paths
        ):
            cause = "A question has to cite what was looked at first, and none of its citations is a file here."
            raise DeponeError(cause, "Add --looked-at PATH[:LINE] for each file that did not answer it.")
        number = len(self.task.questions) + 1
        question = Question(id=number, text=starting.worded(text, "The question"), looked_at=cited, deviation=deviation)
        self._save(self.task.but(questions=(*self.task.questions, question)), f"question {number} asked")
        return self.report(f"Question {number} is recorded. The task waits for its answer.")

    def answer(self, text: str, number: int | None, at_terminal: bool) -> TaskReport:
        question = next((one for one in self.task.waiting if number in (None, one.id)), None)
        if question is None:
            raise DeponeError("No such question is waiting.", "See `depone task status`.")
        said = {"answer": starting.worded(text, "The answer"), "answered_at": now(), "at_terminal": at_terminal}
        questions = tuple(one.model_copy(update=said) if one is question else one for one in self.task.questions)
        self._save(self.task.but(questions=questions), f"question {question.id} answered")
        return self.report(f"The answer to question {question.id} is recorded as a decision.")

    def approve(self, allow: Sequence[str]) -> TaskReport:
        """More scope is all that --allow approves."""
        task, facts, who = self.task, self.look.facts, getpass.getuser()
        if more := starting.patterns(self.look.repo, allow, "--allow"):
            scope = tuple(dict.fromkeys([*(task.allow or ["**"]), *more]))
            after = task.but(
                allow=scope, forbid=tuple(one for one in task.forbid if one not in more), added=(*task.added, *more)
            )
            self._save(after, f"{who} added {', '.join(more)} to the scope")
            return self.report("The scope is widened.")
        approval = Approval(by=who, at=now(), documents=documents.stamp(facts.texts), tree=facts.tree)
        self._save(task.but(approval=approval), f"{who} approved tree {facts.tree[:8]} and the documents")
        return self.report("The documents and the change are approved as they are now. An edit voids that.")

    def close(self) -> TaskReport:
        self._save(self.task.but(stage="closed"), "closed without acceptance")
        return self.report("The task is closed, and its edits stay. `depone task undo` can still take them back.")

    def handoff(self, notes: Sequence[str]) -> TaskReport:
        said = tuple(starting.worded(note, "A note") for note in notes[:20])
        self._save(self.task.but(notes=said or self.task.notes, handed_over=self.look.facts.tree), "handed over")
        result, repo = self.report("This is where the task stands."), self.look.repo
        if self.task.folder:
            cards.write(repo, repo.root / self.task.folder / task_scope.HANDOFF, views.report(result).markdown())
            steps = f"Commit {self.task.folder}/ with the change. Elsewhere, run `depone task resume`."
            result = result.model_copy(update={"next_steps": (steps, *result.next_steps)})
        return result

    def _prepare(self) -> TaskReport | None:
        if self.look.out_of_step:
            return self.report("Nothing was done.", [_RECOVER])
        before, after = self.task, self.look.weighed(self.task)
        if after != before:
            self._save(after, f"rose to {after.mode} mode at {after.risk} risk")
        if after.mode == before.mode:
            return None
        return self.report(f"The change has outgrown a {before.mode} task.", after.reasons[len(before.reasons) :])

    def _proven(self) -> list[str]:
        if self.look.facts.changed and gates.evidence(self.task, self.look.facts) != "passed":
            self._run()
        return gates.unproven(self.task, self.look.facts)

    def _run(self) -> bool:
        self.check, done = verifying.check(self.look, self.progress, self.warn)
        strays = tuple(stray.path for stray in self.look.facts.strays[:100])
        after = self.look.weighed(ceremony.after_run(self.task, done.passed)).but(verification=done, strays=strays)
        self._save(after, f"checked tree {done.tree[:8]}: {done.verdict}")
        self.look = Look.at(self.look.repo, self.task)
        return done.passed and self.look.facts.tree == done.tree

    def _save(self, after: Task, event: str) -> None:
        self.look = replace(self.look, task=record.save(self.look.repo, self.task, after, event))


def report(look: Look, message: str, blockers: Sequence[str] | None = None) -> TaskReport:
    task = look.task
    result = TaskReport(
        ok=blockers is None,
        message=message,
        **task.model_dump(include={"id", "mode", "stage", "risk", "stage_epoch"}),
        changed=task.changed,
        task=task,
    )
    if not task.is_open:
        where = f"Its card is {task.folder}/{task_scope.CARD}. Commit {task.root}/ with the change."
        then = (where if task.folder else "Commit the change.", "Open a pull request, and run `depone pr NUMBER`.")
        return result.model_copy(update={"next_steps": then if task.stage == "accepted" else ()})
    facts, risen = look.facts, look.weighed(task)
    last = gates.following(task) == "accepted"
    standing = [_RECOVER] if look.out_of_step else (gates.to_accept if last else gates.to_advance)(task, facts)
    steps = ["Run `depone task accept`." if last else "Run `depone task advance`."]
    if risen.mode != task.mode:
        standing, steps = [f"The change needs a {risen.mode} task. {risen.reasons[-1]}"], ["Run `depone task advance`."]
    elif task.is_planning:
        steps.insert(0, f"Fill in the documents in {task.folder}/.")
    elif not gates.hold(task) and gates.evidence(task, facts) != "passed":
        steps.insert(0, "Make the change inside the scope, then run `depone task verify`.")
    if blockers is None and not facts.changed and not task.is_planning:
        standing = [blocker for blocker in standing if blocker not in gates.unproven(task, facts)]
    update = {"changed": facts.changed, "evidence": gates.evidence(task, facts), "next_steps": tuple(steps)}
    return result.model_copy(
        update=update | {"blockers": tuple(blockers or standing), "mode": risen.mode, "risk": risen.risk}
    )
