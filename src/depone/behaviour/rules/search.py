"""Searches for inputs on which two versions of one function differ. It is bounded by counts, and so repeats exactly."""

import heapq
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from depone.behaviour.rules import answers, values
from depone.behaviour.rules.answers import Answer, Attempt
from depone.behaviour.rules.inputs import Inputs
from depone.behaviour.rules.values import Place, key_of
from depone.core import limits
from depone.languages.routines import Encoded

# Puts some calls to the old and to the new code. It returns fewer answers once no more can be had.
Ask = Callable[[Sequence[Encoded]], list[tuple[Answer, Answer]]]

_BATCH = 40
_SEED_BATCH = 20
_MOST_EXPLORED = 30
_MOST_ENDED = 2
_MOST_REFUSED = 40
_MOST_SHRINKING_CALLS = 300
_REPEATS = 2


@dataclass(frozen=True)
class Seed:
    """A call to start from. A test made it if it `is_real`, and a new or edited one did if it `is_purpose`."""

    call: Encoded
    is_real: bool = False
    is_purpose: bool = False


class Search:
    """Tries the seeds, then their neighbours, and the neighbours of each input that takes a new path.

    Once it `is_late`, it only confirms what it has found.
    """

    def __init__(self, ask: Ask, inputs: Inputs, budget: int, is_late: Callable[[], bool]) -> None:
        self._is_late = is_late
        self.attempts: list[Attempt] = []
        self._ask = ask
        self._inputs = inputs
        self._budget = budget
        self._tried: set[str] = set()
        self._paths: set[str] = set()
        self._explored: list[Encoded] = []
        self._waiting: list[tuple[float, int, Encoded, Place, Encoded]] = []
        self._chance = random.Random(0)
        self._spent: Counter[str] = Counter()

    def run(self, seeds: Sequence[Seed]) -> None:
        for start in range(0, min(len(seeds), self._budget // 3), _SEED_BATCH):
            if start == 0 or self._may_go_on(self._budget // 2):
                self._try(seeds[start : start + _SEED_BATCH])
        # Three quarters go to inputs that are one edit away, and the rest to chance.
        while self._waiting and self._may_go_on(self._budget * 3 // 4):
            edits = [heapq.heappop(self._waiting)[2:] for _ in range(min(_BATCH, len(self._waiting)))]
            self._try([Seed(self._inputs.edited(*edit)) for edit in edits])
        for _ in range(self._budget // _BATCH):
            if not self._explored or not self._may_go_on(self._budget):
                break
            tried_before = len(self._tried)
            starts = self._chance.choices(self._explored, k=_BATCH)
            self._try([Seed(self._inputs.far(start, self._chance)) for start in starts])
            if len(self._tried) - tried_before < _BATCH // 4:
                # There are few inputs left to find.
                break

    def _may_go_on(self, budget: int) -> bool:
        if self._spent["time"] or self._spent["ended"] >= _MOST_ENDED or self._is_late():
            return False
        if self._spent["refused"] >= _MOST_REFUSED:
            return False
        return len(self._tried) < budget and self._spent["work"] < budget * limits.BEHAVIOUR_MEAN_WORK

    def _try(self, seeds: Sequence[Seed]) -> None:
        fresh = []
        for seed in seeds:
            key = key_of(seed.call)
            if key not in self._tried:
                self._tried.add(key)
                fresh.append(seed)
        answered = self._ask([seed.call for seed in fresh])
        if len(answered) < len(fresh):
            self._spent["ended"] += 1
        for seed, (old, new) in zip(fresh, answered, strict=False):
            attempt = Attempt(seed.call, old, new, seed.is_real, seed.is_purpose)
            self.attempts.append(attempt)
            self._spent["refused"] += "refused" in old or "refused" in new
            self._spent["time"] += "time" in (old.get("cut"), new.get("cut"))
            self._spent["work"] += attempt.work
            self._explore_from(attempt)

    def _explore_from(self, attempt: Attempt) -> None:
        """Queue an input's neighbours, if it is the first to take its path through both versions."""
        if not attempt.is_answered or attempt.is_accident or len(self._explored) >= _MOST_EXPLORED:
            return
        shape = [attempt.call["names"], [values.kind_of(item) for item in attempt.call["items"]]]
        path = key_of([attempt.old["marks"], attempt.new["marks"], attempt.kind, shape if attempt.is_real else None])
        # Two inputs are followed even on one path, since the first may be an empty one.
        if path in self._paths and len(self._explored) >= 2:
            return
        self._paths.add(path)
        self._explored.append(attempt.call)
        for rank, place, part in self._inputs.edits_of(attempt.call):
            self._spent["queued"] += 1
            # The order is shuffled, with low ranks nearer the front, so that no one argument uses up the budget.
            turn = (rank + 0.3) * self._chance.random()
            heapq.heappush(self._waiting, (turn, self._spent["queued"], attempt.call, place, part))

    def shrunk(self, attempt: Attempt, serves: Callable[[Attempt], bool]) -> Attempt:
        """Return the simplest input that can be found which `serves` as well."""
        if "cut" in attempt.new:
            return attempt
        tried: set[str] = set()
        while len(tried) < _MOST_SHRINKING_CALLS and not self._is_late():
            size = values.size_of(attempt.call)
            smaller = {key_of(call): call for call in self._inputs.smaller(attempt.call)}
            calls = [call for key, call in smaller.items() if key not in tried and values.size_of(call) < size]
            if not calls:
                break
            calls = sorted(calls, key=values.size_of)[:_SEED_BATCH]
            tried.update(map(key_of, calls))
            for call, pair in zip(calls, self._ask(calls), strict=False):
                simpler = Attempt(call, *pair, is_purpose=attempt.is_purpose)
                if serves(simpler):
                    attempt = simpler
                    break
        return attempt

    def repeats(self, attempt: Attempt) -> bool:
        """Return whether both versions give the same answers again."""
        expected = [answers.essence_of(attempt.old), answers.essence_of(attempt.new)]
        again = self._ask([attempt.call] * _REPEATS)
        return bool(again) and all([answers.essence_of(side) for side in pair] == expected for pair in again)
