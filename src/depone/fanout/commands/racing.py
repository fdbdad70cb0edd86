"""Races implementations of a spec. Each result is stored as it comes, so an interrupted race goes on from there."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from depone.check.models.task import Stray, TaskScope
from depone.check.rules import task_scope
from depone.core import limits
from depone.core.clock import now
from depone.core.credentials import redact
from depone.core.digest import digest
from depone.core.text import count, decode
from depone.deep.collect.executor import Slot
from depone.fanout.collect import discoveries as fuel
from depone.fanout.collect.generating import Made
from depone.fanout.collect.generators import Generators, Member, Show
from depone.fanout.commands import measuring
from depone.fanout.models import Candidate, FuelType, Mode, Race, Winner
from depone.fanout.rules import racing
from depone.guard.paths import inside
from depone.guard.standing import GuardRules, covers
from depone.languages.roles import role_of
from depone.ledger import store
from depone.policy.spec import ORACLE_CODE, SPEC_TESTS, SPECS
from depone.specs.collect import comparing, specs
from depone.specs.models import Met, Sample
from depone.specs.rules import calls
from depone.system import pool
from depone.system.git import trees
from depone.system.git.trees import Delta
from depone.tasks.commands import delegating

_PROMPT = """Build the spec below, so that {tests} passes.

Strategy: {strategy}
Change only: {radius}. You may add test files of your own.
Do not edit the spec or any existing test, and skip none.

{text}"""
_MERGE = "Merge the best of these candidates, which each pass, into one."


class Racing:
    def __init__(self, all_generators: Generators, show: Show, say: Callable[[str], None]) -> None:
        self._generators, self._show, self._say = all_generators, show, say
        self._repo, self._written, self._spec = all_generators.repo, all_generators.written, all_generators.written.spec
        self._lock, self._cores, self._began = threading.Lock(), threading.Semaphore(pool.cores()), time.monotonic()
        self._key = digest([all_generators.tree, [[member.kind, member.name] for member in all_generators.members]])
        stored = map(Race.model_validate_json, store.latest(self._repo.state_dir, "heat", self._key, 1))
        self.race = next((race for race in stored if not race.finished), None) or self._planned()
        if self.race.candidates:
            say(f"Resuming the race, with {count(len(self.race.candidates), 'candidate')} done")

    def run(self) -> Race:
        members, done = self._generators.members, {candidate.index for candidate in self.race.candidates}
        runners = len(self.race.strategies)

        def enter(slot: Slot, index: int) -> None:
            self._enter(slot, index, members[index], self.race.strategies[index])

        with self._generators.slots() as slots:
            pool.each(enter, slots, [index for index in range(runners) if index not in done])
            passed = [candidate for candidate in self.race.candidates if candidate.passed]
            if self.race.mode == "merge" and len(passed) > 1 and runners not in done:
                diffs = (self._repo.run("diff-tree", "-p", self.race.base_sha, one.commit or "") for one in passed)
                shown = "\n".join(decode(diff)[: limits.FIELD_CHARACTERS] for diff in diffs)
                self._enter(slots[0], runners, members[0], _MERGE, f"\n\nThe candidates:\n\n{shown}")
        if passed and not self.race.champion:
            self._crown(passed[0])
        return self._finished()

    def _planned(self) -> Race:
        all_generators, settings = self._generators, self._generators.settled.fanout
        history = measuring.history(self._repo, self._spec)
        menu = next((one.strategies for one in reversed(history) if one.spec == self._spec.id), ())
        mode: Mode = "race"
        why = "generators named on the command line always race"
        if not all_generators.request.generators:
            mode, why = racing.mode_for(self._spec, settings, history, len(menu) or None)
        choices = itertools.cycle(menu if len(menu) > 1 else (*menu, *racing.STRATEGIES))
        return Race(
            spec=self._spec.id,
            spec_hash=self._written.hash,
            base_sha=all_generators.base,
            mode=mode,
            decided_by=why,
            reason=all_generators.request.reason,
            strategies=tuple(itertools.islice(choices, 1 if mode == "single" else len(all_generators.members))),
            notes=(*racing.divergence(history, settings), *all_generators.notes),
        )

    def _enter(self, slot: Slot, index: int, member: Member, strategy: str, more: str = "") -> None:
        written, radius, began = self._written, self._spec.blast_radius, time.monotonic()
        self._show(index, member.label, "generating")
        prompt = _PROMPT.format(tests=written.tests, strategy=strategy, radius=", ".join(radius), text=written.text)
        made = self._generators.generate(
            slot, member, prompt + more, [*radius, "**/test_*", "**/*_test.*", "**/*.test.*"]
        )
        draft = Candidate(index=index, generator=member.label, strategy=strategy, verdict="needs_evidence", reason="")
        self._show(index, member.label, "judging")
        with self._cores:
            candidate = draft.model_copy(update=self._judged(made) | {"seconds": round(time.monotonic() - began, 2)})
        self._show(index, member.label, f"{candidate.verdict}. {candidate.reason}")
        with self._lock:
            self.race = self.race.model_copy(update={"candidates": (*self.race.candidates, candidate)})
            if candidate.passed and not self.race.champion and (self.race.mode != "merge" or strategy == _MERGE):
                self._crown(candidate)
            self._save()

    def _judged(self, made: Made) -> dict[str, Any]:
        """The cheapest way to lose comes first. The criteria run without its own tests, which could rig them."""
        repo, all_generators, base = self._repo, self._generators, self.race.base_sha
        if made.turn.outcome != "finished" or not made.files:
            return {"reason": made.turn.detail or "It changed nothing."}
        tree = made.applied(repo, all_generators.tree)
        trees.keep(repo, commit := repo.dated_commit(tree, base, f"Implement {self._spec.id}"))
        deltas = trees.compare(repo, all_generators.tree, tree, renames=False)
        own = [delta.new for delta in deltas if delta.new and _is_own_test(delta)]
        scope = TaskScope(task=self._spec.id, changed=len(deltas), strays=tuple(self._strays(deltas)))
        criteria: dict[str, Met] = {}
        if not scope.strays:
            with all_generators.suite_executor() as suite_executor:
                tried = specs.tried(suite_executor, self._written, trees.mix(repo, tree, own, ()))
            criteria = tried.outcomes or {}
            if "not_seen" in criteria.values() and "failed" not in criteria.values() and tried.trouble:
                return {"commit": commit, "criteria": criteria, "reason": f"Its criteria did not run. {tried.trouble}"}
        run = set(criteria.values()) == {"passed"}
        check = delegating.judged(
            repo, base, commit, all_generators.settings, all_generators.isolation, scope, made.turn, run=run
        )
        verdict, passed, reason = racing.outcome(check, criteria)
        return {
            "commit": commit,
            "criteria": criteria,
            "check": check,
            "verdict": verdict,
            "passed": passed,
            "reason": reason,
        }

    def _strays(self, deltas: Sequence[Delta]) -> Iterator[Stray]:
        standing = GuardRules(vars(self._generators.settings.standing()))
        yield from task_scope.strays((delta.path for delta in deltas), standing)
        for delta in deltas:
            if any(inside(delta.path, place) for place in (SPECS, SPEC_TESTS, ORACLE_CODE)):
                yield Stray(path=delta.path, rule="spec", reason=f"It edits {delta.path}, by which it is judged.")
            elif not (covers(self._spec.blast_radius, delta.path) or _is_own_test(delta)):
                yield Stray(path=delta.path, rule="spec", reason=f"It edits {delta.path}, outside the blast radius.")

    def _crown(self, candidate: Candidate) -> None:
        assert candidate.commit
        branch = delegating.new_branch(self._repo, self._spec.id, candidate.commit)
        seconds = round(time.monotonic() - self._began, 2)
        champion = Winner(index=candidate.index, branch=branch, commit=candidate.commit, seconds=seconds)
        self.race = self.race.model_copy(update={"champion": champion})
        self._say(f"Champion: candidate {candidate.index}, on the branch {branch}")

    def _finished(self) -> Race:
        race, repo = self.race, self._repo
        candidates = [self._compared(one) for one in sorted(race.candidates, key=lambda one: one.index)]
        update: dict[str, Any] = {"candidates": tuple(candidates), "finished": True}
        if champion := race.champion:
            best = max(candidates, key=lambda one: racing.speedup(one) or 0)
            if (factor := racing.speedup(best)) and best.commit:
                branch = delegating.new_branch(repo, f"{self._spec.id}-faster", best.commit)
                update["improvement"] = Winner(index=best.index, branch=branch, commit=best.commit, speedup=factor)
            radius = [f":(glob){pattern}" for pattern in self._spec.blast_radius]
            recent = int(repo.ask("rev-list", "--count", "--since=90.days", race.base_sha, "--", *radius))
            update["suggest_oracle"] = sum(c.passed for c in candidates) > 1 and racing.deserves_oracle(
                self._spec, recent
            )
            update["verdict"] = next(one.verdict for one in candidates if one.index == champion.index)
            update["summary"] = f"Candidate {champion.index} is champion. A person merges the branch {champion.branch}."
        else:
            update["verdict"] = "blocked" if any(one.verdict == "blocked" for one in candidates) else "needs_evidence"
            update["summary"] = "No candidate passed every criterion and gate."
        self.race = race.model_copy(update=update)
        fuel.append(repo, self._written, race.base_sha, self._fuel())
        self._save()
        store.append(repo.state_dir, kind="race", subject=race.spec, body=self.race.model_dump_json(), at=now())
        return self.race

    def _compared(self, candidate: Candidate) -> Candidate:
        """One at a time, so that nothing disturbs the benchmark. One that was not let run is not run here either."""
        champion, spec, repo = self.race.champion, self._spec, self._repo
        if (
            not (champion and candidate.commit and candidate.criteria and spec.imports)
            or candidate.index == champion.index
        ):
            return candidate
        self._show(candidate.index, candidate.generator, "comparing with the champion")
        timed = Sample(**dict(spec.benchmark)) if spec.benchmark and candidate.passed else None
        surface = comparing.Surface(spec.imports, calls.calls_of(spec), calls.samples_of(spec), timed)
        own, other = (
            comparing.code_in(repo, commit, spec.blast_radius) for commit in (champion.commit, candidate.commit)
        )
        with self._generators.suite_executor() as suite_executor:
            found = comparing.compare(suite_executor, repo.tree(champion.commit), surface, own, other)
        self._show(candidate.index, candidate.generator, f"{candidate.verdict}. {candidate.reason}")
        return candidate.model_copy(update={"comparison": found})

    def _fuel(self) -> Iterator[tuple[FuelType, dict[str, Any]]]:
        race = self.race
        for one in race.candidates:
            if race.champion and one.index == race.champion.index:
                yield "champion", {"index": one.index, "route": one.strategy, "commit": one.commit}
                continue
            deltas = trees.compare(self._repo, race.base_sha, one.commit, renames=False) if one.commit else []
            files = self._repo.documents([delta.new for delta in deltas if delta.new and _is_own_test(delta)][:50])
            tests = {file.path: redact(file.text) for file in files if file.text}
            yield "eliminated_route", {"index": one.index, "route": one.strategy, "reason": one.reason, "tests": tests}
            if one.passed and one.comparison and one.comparison.difference:
                yield "difference", {"index": one.index, **one.comparison.difference.model_dump(mode="json")}

    def _save(self) -> None:
        body = self.race.model_dump_json(exclude={"candidates"} if self.race.finished else None)
        store.append(self._repo.state_dir, kind="heat", subject=self._key, body=body, at=now())


def _is_own_test(delta: Delta) -> bool:
    return delta.old is None and role_of(delta.path) == "test"
