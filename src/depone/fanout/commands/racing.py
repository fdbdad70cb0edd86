"""Races implementations of a spec. Each result is stored as it comes, so an interrupted race goes on from there."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from depone.core import limits
from depone.core.clock import now
from depone.core.credentials import redact
from depone.core.digest import digest
from depone.core.text import count, decode
from depone.deep.collect.executor import Slot
from depone.fanout.collect import discoveries
from depone.fanout.collect.discoveries import Discovery
from depone.fanout.collect.generators import Generators, Show
from depone.fanout.commands import judging, measuring
from depone.fanout.models import Candidate, Mode, Race, Winner
from depone.fanout.rules import racing
from depone.ledger import store
from depone.proposals.collect.members import Member
from depone.system import pool
from depone.system.git import trees
from depone.tasks.commands import delegating

_PROMPT = """Build the spec below, so that {tests} passes.

Strategy: {strategy}
Change only: {radius}. You may add test files of your own.
Do not edit the spec or any existing test, and skip none.

{text}"""
_MERGE = "Merge the best of these candidates, which each pass, into one."
# Outside the blast radius, a generator may write only tests.
_TEST_PATTERNS = ("**/test_*", "**/*_test.*", "**/*.test.*")
_MOST_TEST_FILES_KEPT = 50
# The ledger's kinds for a race as far as it has come, and for a finished one. Both are stored.
_PROGRESS_KIND = "heat"
_RESULT_KIND = "race"


class Racing:
    """One race. `race` is its result so far. The first candidate that passes is called the champion."""

    def __init__(self, generators: Generators, show: Show, say: Callable[[str], None]) -> None:
        self._generators = generators
        self._show = show
        self._say = say
        self._repo = generators.repo
        self._written = generators.written
        self._spec = generators.written.spec
        self._race_lock = threading.Lock()
        # All generators run at once, but judging takes a core.
        self._cores = threading.Semaphore(pool.cores())
        self._began = time.monotonic()
        # A race is resumed only on the same tree, with the same generators.
        members = [[member.kind, member.name] for member in generators.members]
        self._ledger_key = digest([generators.tree, members])
        self.race = self._unfinished_race() or self._new_race()
        if self.race.candidates:
            say(f"Resuming the race, with {count(len(self.race.candidates), 'candidate')} done")

    def run(self) -> Race:
        """Generate and judge the candidates that are still missing, and return the finished race."""
        members = self._generators.members
        strategies = self.race.strategies
        done = {candidate.index for candidate in self.race.candidates}
        missing = [index for index in range(len(strategies)) if index not in done]
        merge_index = len(strategies)

        def run_candidate(slot: Slot, index: int) -> None:
            self._run_candidate(slot, index, members[index], strategies[index])

        with self._generators.slots() as slots:
            pool.each(run_candidate, slots, missing)
            passed = [candidate for candidate in self.race.candidates if candidate.passed]
            if self.race.mode == "merge" and len(passed) > 1 and merge_index not in done:
                self._run_candidate(slots[0], merge_index, members[0], _MERGE, self._diffs_for_merge(passed))
        if passed and not self.race.champion:
            # There was nothing to merge, or the merged candidate did not pass.
            self._make_champion(passed[0])
        return self._finish()

    def _unfinished_race(self) -> Race | None:
        for body in store.latest(self._repo.state_dir, _PROGRESS_KIND, self._ledger_key, 1):
            race = Race.model_validate_json(body)
            if not race.finished:
                return race
        return None

    def _new_race(self) -> Race:
        """Return a race without candidates, with its mode and a strategy for each candidate."""
        generators = self._generators
        settings = generators.policy.fanout
        history = measuring.history(self._repo, self._spec)
        routes: tuple[str, ...] = ()
        own_measures = [measure for measure in history if measure.spec == self._spec.id]
        if own_measures:
            routes = own_measures[-1].strategies

        mode: Mode
        if generators.request.generators:
            mode = "race"
            decided_by = "generators named on the command line always race"
        else:
            mode, decided_by = racing.mode_for(self._spec, settings, history, len(routes) or None)
        candidate_count = 1 if mode == "single" else len(generators.members)
        return Race(
            spec=self._spec.id,
            spec_hash=self._written.hash,
            base_sha=generators.base,
            mode=mode,
            decided_by=decided_by,
            reason=generators.request.reason,
            strategies=racing.strategies_for(routes, candidate_count),
            notes=(*racing.divergence(history, settings), *generators.notes),
        )

    def _diffs_for_merge(self, passed: Sequence[Candidate]) -> str:
        """Return the end of the prompt that asks for a merge."""
        diffs = []
        for candidate in passed:
            diff = self._repo.run("diff-tree", "-p", self.race.base_sha, candidate.commit or "")
            diffs.append(decode(diff)[: limits.FIELD_CHARACTERS])
        return "\n\nThe candidates:\n\n" + "\n".join(diffs)

    def _run_candidate(self, slot: Slot, index: int, member: Member, strategy: str, prompt_end: str = "") -> None:
        """Generate one candidate, judge it, and add it to the stored race. Several threads run this at once."""
        began = time.monotonic()
        written = self._written
        radius = self._spec.blast_radius
        self._show(index, member.label, "generating")
        prompt = _PROMPT.format(tests=written.tests, strategy=strategy, radius=", ".join(radius), text=written.text)
        made = self._generators.generate(slot, member, prompt + prompt_end, allow=[*radius, *_TEST_PATTERNS])

        unjudged = Candidate(
            index=index, generator=member.label, strategy=strategy, verdict="needs_evidence", reason=""
        )
        self._show(index, member.label, "judging")
        with self._cores:
            candidate = judging.judge(self._generators, self.race.base_sha, unjudged, made)
        candidate = candidate.model_copy(update={"seconds": _seconds_since(began)})
        self._show_verdict(candidate)

        # In a merge, the other candidates wait for the merged one.
        can_win_now = self.race.mode != "merge" or strategy == _MERGE
        with self._race_lock:
            self.race = self.race.model_copy(update={"candidates": (*self.race.candidates, candidate)})
            if candidate.passed and can_win_now and not self.race.champion:
                self._make_champion(candidate)
            self._save_progress()

    def _show_verdict(self, candidate: Candidate) -> None:
        self._show(candidate.index, candidate.generator, f"{candidate.verdict}. {candidate.reason}")

    def _make_champion(self, candidate: Candidate) -> None:
        """Put a candidate on a branch, and announce it at once."""
        assert candidate.commit
        branch = delegating.new_branch(self._repo, self._spec.id, candidate.commit)
        seconds = _seconds_since(self._began)
        champion = Winner(index=candidate.index, branch=branch, commit=candidate.commit, seconds=seconds)
        self.race = self.race.model_copy(update={"champion": champion})
        self._say(f"Champion: candidate {candidate.index}, on the branch {branch}")

    def _finish(self) -> Race:
        """Compare the others with the champion, conclude, and record the race and what it turned up."""
        in_order = sorted(self.race.candidates, key=lambda candidate: candidate.index)
        # One at a time, so that nothing disturbs the benchmark.
        candidates = tuple(self._compared_with_champion(candidate) for candidate in in_order)
        verdict, summary = racing.conclusion(candidates, self.race.champion)
        update: dict[str, Any] = {"candidates": candidates, "finished": True, "verdict": verdict, "summary": summary}
        if self.race.champion:
            update["improvement"] = self._branch_for_fastest(candidates)
            update["suggest_oracle"] = self._deserves_oracle(candidates)
        self.race = self.race.model_copy(update=update)

        discoveries.append(self._repo, self._written, self.race.base_sha, self._discoveries())
        self._save_progress()
        body = self.race.model_dump_json()
        store.append(self._repo.state_dir, kind=_RESULT_KIND, subject=self.race.spec, body=body, at=now())
        return self.race

    def _compared_with_champion(self, candidate: Candidate) -> Candidate:
        """Return a candidate with its comparison, if it can have one."""
        champion = self.race.champion
        if not champion or candidate.index == champion.index or not self._spec.imports:
            return candidate
        # A candidate that has no criteria was not let run, and is not run here either.
        if not candidate.commit or not candidate.criteria:
            return candidate
        self._show(candidate.index, candidate.generator, "comparing with the champion")
        comparison = judging.compare(self._generators, champion.commit, candidate.commit, timed=candidate.passed)
        self._show_verdict(candidate)
        return candidate.model_copy(update={"comparison": comparison})

    def _branch_for_fastest(self, candidates: Sequence[Candidate]) -> Winner | None:
        """Put on a branch the candidate that beats the champion's speed by most, if any does."""
        fastest = max(candidates, key=lambda candidate: racing.speedup(candidate) or 0)
        speedup = racing.speedup(fastest)
        if not speedup or not fastest.commit:
            return None
        branch = delegating.new_branch(self._repo, f"{self._spec.id}-faster", fastest.commit)
        return Winner(index=fastest.index, branch=branch, commit=fastest.commit, speedup=speedup)

    def _deserves_oracle(self, candidates: Sequence[Candidate]) -> bool:
        passed = [candidate for candidate in candidates if candidate.passed]
        if len(passed) < 2:
            return False  # An oracle is made from a runner-up.
        pathspecs = [f":(glob){pattern}" for pattern in self._spec.blast_radius]
        recent_commits = self._repo.ask("rev-list", "--count", "--since=90.days", self.race.base_sha, "--", *pathspecs)
        return racing.deserves_oracle(self._spec, int(recent_commits))

    def _discoveries(self) -> Iterator[Discovery]:
        """Yield what a challenge needs: the champion, each rival with its tests, and where a passing rival differs."""
        champion = self.race.champion
        for candidate in self.race.candidates:
            identity = {"index": candidate.index, "route": candidate.strategy}
            if champion and candidate.index == champion.index:
                yield "champion", {**identity, "commit": candidate.commit}
                continue
            yield "eliminated_route", {**identity, "reason": candidate.reason, "tests": self._tests_of(candidate)}
            if candidate.passed and candidate.comparison and candidate.comparison.difference:
                difference = candidate.comparison.difference.model_dump(mode="json")
                yield "difference", {"index": candidate.index, **difference}

    def _tests_of(self, candidate: Candidate) -> dict[str, str]:
        """Return the text of each test file that a candidate adds, without secrets."""
        if not candidate.commit:
            return {}
        deltas = trees.compare(self._repo, self.race.base_sha, candidate.commit, renames=False)
        files = self._repo.documents(judging.own_tests(deltas)[:_MOST_TEST_FILES_KEPT])
        return {file.path: redact(file.text) for file in files if file.text}

    def _save_progress(self) -> None:
        if self.race.finished:
            # This entry only ends the resuming. The result's own entry has the candidates.
            body = self.race.model_dump_json(exclude={"candidates"})
        else:
            body = self.race.model_dump_json()
        store.append(self._repo.state_dir, kind=_PROGRESS_KIND, subject=self._ledger_key, body=body, at=now())


def _seconds_since(moment: float) -> float:
    return round(time.monotonic() - moment, 2)
