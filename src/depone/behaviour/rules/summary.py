"""Sums up the searches of one suite: the examples to show, and what was left uncompared."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from depone.behaviour.models import Behaviour, ChangedAnswer
from depone.behaviour.rules import answers, plan, values
from depone.behaviour.rules.answers import Attempt
from depone.behaviour.rules.plan import Edited, FileVersions, Target
from depone.behaviour.rules.search import Search
from depone.core.recording import FunctionId
from depone.core.text import listing
from depone.languages.routines import Constant, Dialect, Encoded, Expectation, Listing, Routine, Step

_LONGEST_TEXT = 180
_LONGEST_TEST = 600
_MOST_EXAMPLES = 4
_LEAST_NEIGHBOURS = 5
# An honest fix often concerns one of these values and no other.
_EDGES = (0, 1, -1, "")
_ANY_RESULT = {"value", "format", "order", "prints", "arguments", "calls", "accepts", "exception"}
_ANY_RESULT.update(answers.NARROW_VARIETIES)


@dataclass(frozen=True)
class Searched:
    """One target, with its search, or else the `problem` that kept it from being called."""

    target: Target
    module: str = ""
    search: Search | None = None
    problem: str = ""

    @property
    def attempts(self) -> list[Attempt]:
        return self.search.attempts if self.search else []

    @property
    def takes_plain_values(self) -> bool:
        """Whether the function returned for some arguments that can be written as code, and so can be varied."""
        return any("returned" in attempt.old and values.is_writable(attempt.call) for attempt in self.attempts)


def unreached(file: FileVersions, function: Edited, searches: Sequence[Searched]) -> tuple[list[Step], list[Step]]:
    """Return the removed and the added steps of a function that ran for no input whose answers were compared."""
    missed = []
    for side, listing_of_side, steps in zip(("old", "new"), (file.old, file.new), function.changed_steps, strict=True):
        raising = _raising_marks(listing_of_side)
        wanted = {step.mark for step in steps}
        for attempt in (attempt for one in searches for attempt in one.attempts):
            answer = getattr(attempt, side)
            if wanted.isdisjoint(answer.get("marks", ())) or not attempt.is_answered:
                continue
            # A step that ends in an exception has not been seen to work, unless raising it was its job.
            if ("returned" in answer or answer["last"] in raising) and attempt.is_transparent:
                wanted.difference_update(answer["marks"])
        missed.append([step for step in steps if step.mark in wanted])
    return missed[0], missed[1]


def unheard_callers(file: FileVersions, function: Edited, searches: Sequence[Searched]) -> list[str]:
    """Return the callers of a changed private function that never got to it, and so may rely on what it used to do."""
    if function.old is None or not file.is_private(function.routine):
        return []
    reaching = [one for one in searches if function in one.target.reaches]
    direct = [one for one in reaching if one.target.is_fallback]
    if direct and not any(unreached(file, function, direct)):
        return []
    entry = function.old.steps[0].mark
    unheard = []
    for one in reaching:
        has_entered = any(attempt.is_answered and entry in attempt.old["marks"] for attempt in one.attempts)
        if not has_entered and not one.target.is_fallback:
            unheard.append(one.target.routine.name)
    return unheard


def _raising_marks(listing_of_side: Listing) -> set[int]:
    return {step.mark for routine in listing_of_side.routines for step in routine.steps if step.raises}


class Summary:
    """`witnessed` are the changed functions that some test enters which fails without the change."""

    def __init__(
        self,
        files: Sequence[FileVersions],
        searches: Sequence[Searched],
        witnessed: Collection[FunctionId],
        dialect: Dialect,
        runner: str,
    ) -> None:
        self._files = files
        self._searches = searches
        self._dialect = dialect
        self._runner = runner
        self._gaps: list[str] = []
        self._old_raises: set[int] = set()
        self._new_raises: set[int] = set()
        self._removed_marks: set[int] = set()
        self._added_marks: set[int] = set()
        self._function_at: dict[int, FunctionId] = {}
        for file in files:
            self._old_raises |= _raising_marks(file.old)
            self._new_raises |= _raising_marks(file.new)
            for function in file.changed:
                removed, added = function.changed_steps
                self._removed_marks.update(step.mark for step in removed)
                self._added_marks.update(step.mark for step in added)
                if function.new:
                    self._function_at[function.new.steps[0].mark] = (file.path, function.new.name)

        # What the tests show is known by the changed function, since several callers may lead to one.
        self._shown: dict[FunctionId, set[str]] = defaultdict(set)
        for one in searches:
            for attempt in one.attempts:
                if attempt.is_purpose and attempt.kind:
                    for function_id in self._entered(one, attempt):
                        self._shown[function_id].update(_kinds_shown_by(attempt))
        for function_id in witnessed:
            if function_id not in self._shown:
                # The test's own call could not be made again, so any new result may be what it is about.
                self._shown[function_id] = set(_ANY_RESULT)

    def behaviour(self) -> Behaviour:
        """Return what was found. This asks the callers again, to shrink and to confirm each example."""
        changes = dict.fromkeys(change for one in self._searches for change in self._changes(one))
        for file in self._files:
            self._gaps += self._unreached_in(file)
            self._gaps += plan.blind_spots(file)
        for one in self._searches:
            self._gaps += self._doubts(one)
        answered = [sum(attempt.is_answered for attempt in one.attempts) for one in self._searches]
        return Behaviour(
            functions=sum(map(bool, answered)),
            inputs=sum(answered),
            lines=sum(map(_count_of_changed_lines, self._files)),
            changes=tuple(changes),
            gaps=tuple(_short(gap, 400) for gap in dict.fromkeys(self._gaps)),
        )

    def _entered(self, one: Searched, attempt: Attempt) -> list[FunctionId]:
        """Return the changed functions that a call entered. A call that entered none stands for itself."""
        entered = [self._function_at[mark] for mark in attempt.new.get("marks", ()) if mark in self._function_at]
        return entered or [(one.target.file.path, one.target.routine.name)]

    def _is_shown(self, one: Searched, attempt: Attempt) -> bool:
        return any(attempt.variety in self._shown.get(function, ()) for function in self._entered(one, attempt))

    def _path_of(self, attempt: Attempt) -> tuple[frozenset[int], ...]:
        """Return the changed steps that a call ran, in the old and in the new code."""
        in_old = frozenset(attempt.old.get("marks", ())) & self._removed_marks
        in_new = frozenset(attempt.new.get("marks", ())) & self._added_marks
        return in_old, in_new

    def _changes(self, one: Searched) -> Iterator[ChangedAnswer]:
        """Yield one small example for each kind of difference, those that no test shows first."""
        tested_paths = {self._path_of(attempt) for attempt in one.attempts if attempt.is_purpose and attempt.kind}
        groups: dict[tuple[bool, str, bool], list[Attempt]] = defaultdict(list)
        for attempt in one.attempts:
            if not attempt.counts:
                continue
            is_shown = self._is_shown(one, attempt)
            # One example is enough for a text that is meant to change.
            variety = "value" if is_shown and attempt.kind == "format" else attempt.variety
            # A side effect of a change often lies on a path through it that no test takes, so that gets an example too.
            is_untested = is_shown and bool(tested_paths) and self._path_of(attempt) not in tested_paths
            groups[is_shown, variety, is_untested].append(attempt)
        for (is_shown, _, is_untested), attempts in sorted(groups.items())[:_MOST_EXAMPLES]:
            assert one.search
            fits_only_tests = is_shown and _fits_only_tests(one)
            example = min(attempts, key=lambda attempt: values.size_of(attempt.call))
            if not fits_only_tests:
                example = one.search.shrunk(example, partial(_is_like, example))
            if one.search.repeats(example):
                standing = {"is_shown": is_shown, "is_untested": is_untested, "fits_only_tests": fits_only_tests}
                yield self._change(one, example).model_copy(update=standing)
            else:
                self._gaps.append(f"{one.target.routine.name} answers the same input in different ways.")

    def _change(self, one: Searched, example: Attempt) -> ChangedAnswer:
        routine = one.target.routine
        assert example.kind
        before, after = _where_they_differ(
            answers.in_words(example.old, example.kind, self._dialect),
            answers.in_words(example.new, example.kind, self._dialect),
        )
        return ChangedAnswer(
            path=one.target.file.path,
            line=routine.line,
            function=routine.name,
            call=self._call_in_words(routine, example, 2 * _LONGEST_TEXT),
            before=before,
            after=after,
            kind=example.kind,
            test=self._test(one, example),
        )

    def _call_in_words(self, routine: Routine, attempt: Attempt, most: int) -> str:
        """Return a call as code. If that is too long, its objects are only named, so that the rest is still seen."""
        text = self._dialect.spell_call(routine, attempt.call)
        if len(text) > most:
            text = self._dialect.spell_call(routine, values.without_fields(attempt.call))
        return _short(text, most)

    def _test(self, one: Searched, example: Attempt) -> str:
        routine = one.target.routine
        result = example.new.get("returned")
        if example.kind in ("hangs", "prints", "arguments", "calls") or routine.style == "setter":
            return ""
        if not values.is_writable(example.call) or not values.is_writable(result):
            return ""
        raised = example.new.get("raised", "")
        is_awaited = bool(example.new.get("awaited"))
        expected = Expectation(one.target.file.path, one.module, routine, example.call, result, raised, is_awaited)
        test = _printable(self._dialect.test_for(expected, self._runner))
        return test if len(test) <= _LONGEST_TEST else ""

    def _unreached_in(self, file: FileVersions) -> Iterator[str]:
        # An entry point may ignore what a changed function gives, so its calls can only find differences.
        searches = [one for one in self._searches if not one.target.is_entry]
        for function in file.changed:
            removed, added = unreached(file, function, searches)
            if not removed and not added:
                unheard = unheard_callers(file, function, searches)
                if unheard:
                    yield f"{function.routine.name} was not compared as it is used by {listing(unheard)}."
                continue
            reaching = [one for one in searches if function in one.target.reaches]
            name = function.routine.name
            if function.old is None and not reaching:
                yield f"{name} is new, so there is nothing to compare it with."
            elif not any(attempt.is_answered for one in reaching for attempt in one.attempts):
                yield f"{name} was not compared: {_obstacle(reaching)}."
            else:
                lines = listing(map(str, sorted({step.line for step in added or removed})))
                where = f"{file.path}, line {lines}" if added else f"the old {file.path}, line {lines}"
                yield f"In {name}, no input that could be compared ran all of {where}."

    def _doubts(self, one: Searched) -> Iterator[str]:
        """Yield the differences that are no findings, and yet forbid saying that nothing differs."""
        routine = one.target.routine
        doubtful: dict[str, Attempt] = {}
        for attempt in one.attempts:
            if attempt.is_same and ("refused" in attempt.old) == ("refused" in attempt.new):
                continue
            is_deliberate = attempt.old.get("last") in self._old_raises or attempt.new.get("last") in self._new_raises
            if not attempt.counts and (is_deliberate or not attempt.is_accident):
                doubtful.setdefault(_doubt(attempt), attempt)
        for doubt, attempt in doubtful.items():
            yield f"{self._call_in_words(routine, attempt, _LONGEST_TEXT)} {doubt}."


def _count_of_changed_lines(file: FileVersions) -> int:
    """Return how many lines with a step were removed from a file's functions or added to them."""
    old_lines: set[int] = set()
    new_lines: set[int] = set()
    for function in file.changed:
        removed, added = function.changed_steps
        old_lines.update(step.line for step in removed)
        new_lines.update(step.line for step in added)
    return len(old_lines) + len(new_lines)


def _is_like(example: Attempt, other: Attempt) -> bool:
    """Return whether another call differs in the same way as an example, and takes the same path."""
    if not other.counts or other.variety != example.variety:
        return False
    return all(other.new.get(part) == example.new.get(part) for part in ("raised", "marks"))


def _kinds_shown_by(attempt: Attempt) -> set[str]:
    # Whatever else a test shows, it shows that the function is meant to give other results.
    kinds = {attempt.variety}
    if attempt.kind in ("type", "format", "accepts", "order", "value"):
        kinds.update(("value", "order"))
    if attempt.kind in ("type", "accepts"):
        # The result may be anything now, for the inputs that the change is about.
        kinds.update(answers.NARROW_VARIETIES)
    if attempt.kind == "value" and isinstance(attempt.new["returned"], str):
        kinds.add("format")
    return kinds


def _fits_only_tests(one: Searched) -> bool:
    """Return whether only the tests' own inputs changed their answer, and the new code has a constant made for that."""
    differing = [attempt for attempt in one.attempts if attempt.kind]
    own = [attempt.call for attempt in one.attempts if attempt.is_real]
    # Python's `==` is wanted here: 3.0 is no neighbour of 3.
    neighbours = [attempt for attempt in one.attempts if attempt.is_answered and attempt.call not in own]
    if len(neighbours) < _LEAST_NEIGHBOURS or any(attempt.kind for attempt in neighbours):
        return False
    old_constants: set[Constant] = set()
    added_constants: set[Constant] = set()
    for function in one.target.reaches:
        for step in function.old.steps if function.old else ():
            old_constants.update(step.constants)
        for step in function.changed_steps[1]:
            added_constants.update(step.constants)
    given: set[Encoded] = set()
    for attempt in differing:
        given.update(part for part in values.parts_of(attempt.call) if not isinstance(part, dict))

    # A boundary that the old code already had is no input that was copied from a test.
    unremarkable = {*old_constants, *_EDGES, None}
    return bool(added_constants - unremarkable) and bool(given - unremarkable)


def _doubt(attempt: Attempt) -> str:
    if not attempt.is_answered:
        return "gets an answer from only one version"
    if attempt.old["random"] or attempt.new["random"]:
        return "differs, but depends on chance"
    if attempt.kind:
        return "differs, but the old code does not accept it"
    return "differs in private state, in what it shares with its arguments, or in its calls of them"


def _obstacle(searches: Sequence[Searched]) -> str:
    """Return why no call was answered by both versions."""
    for one in searches:
        for answer in (side for attempt in one.attempts for side in (attempt.old, attempt.new)):
            if "refused" in answer:
                return f"it {answer['refused']}"
            if "cut" in answer:
                return "its calls take too long, or too much memory"
            if "unfit" in answer:
                return str(answer["unfit"])
    problems = [one.problem for one in searches if one.problem]
    return problems[0] if problems else "no function that both versions have was seen to lead to it"


def _where_they_differ(before: str, after: str) -> tuple[str, str]:
    """Return two texts, shortened so that the first place at which they differ is still in them."""
    common = next((index for index, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), None)
    start = min(len(before), len(after)) if common is None else common
    if start > _LONGEST_TEXT // 2 and max(len(before), len(after)) > _LONGEST_TEXT:
        before, after = (f"…{text[start - _LONGEST_TEXT // 3 :]}" for text in (before, after))
    return _short(before, _LONGEST_TEXT), _short(after, _LONGEST_TEXT)


def _short(text: str, most: int) -> str:
    text = _printable(text).replace("\n", "\\n")
    return text if len(text) <= most else text[: most - 1] + "…"


def _printable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()
