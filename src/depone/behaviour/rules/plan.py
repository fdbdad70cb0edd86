"""Decides which functions to call, which steps they must reach, and what of a change no call can show."""

import difflib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from depone.languages.routines import Constant, Listing, Outer, Routine, Step

_CALLERS_DEPTH = 4
_Part = TypeVar("_Part", Step, Outer)


@dataclass(frozen=True, eq=False)
class Edited:
    """The two versions of one function. One of them is None if the change adds or removes it."""

    old: Routine | None
    new: Routine | None

    @property
    def routine(self) -> Routine:
        routine = self.new or self.old
        assert routine
        return routine

    @property
    def versions(self) -> list[Routine]:
        """The versions that exist, the old one first."""
        return [version for version in (self.old, self.new) if version]

    @cached_property
    def changed_steps(self) -> tuple[list[Step], list[Step]]:
        """The steps that only the old version has, and those that only the new one has."""
        return _unmatched(self.old.steps if self.old else (), self.new.steps if self.new else ())

    @property
    def is_called_alike(self) -> bool:
        if not (self.old and self.new):
            return False
        return (self.old.signature, self.old.head) == (self.new.signature, self.new.head)

    @property
    def is_changed(self) -> bool:
        return not self.is_called_alike or any(self.changed_steps)


@dataclass(frozen=True)
class Target:
    """A function that both versions have, and that is called. `reaches` are the changed functions that it may run.

    A target that `is_fallback` is private, and is called only if its callers did not get through its changed steps.
    One that `is_entry` is a function of any file, through which the tests got to the changed code.
    """

    file: "FileVersions"
    routine: Routine
    reaches: tuple[Edited, ...]
    is_fallback: bool = False
    is_entry: bool = False

    @property
    def number(self) -> int:
        return self.routine.steps[0].mark


@dataclass(frozen=True, eq=False)
class FileVersions:
    """One changed source file. `shared` are the private names in it that other files use too."""

    path: str
    old: Listing
    new: Listing
    shared: set[str] = field(default_factory=set)

    @cached_property
    def functions(self) -> list[Edited]:
        old = {routine.name: routine for routine in self.old.routines}
        pairs = [Edited(old.pop(routine.name, None), routine) for routine in self.new.routines]
        return pairs + [Edited(routine, None) for routine in old.values()]

    @cached_property
    def changed(self) -> list[Edited]:
        return [function for function in self.functions if function.is_changed]

    @cached_property
    def changed_outer(self) -> tuple[list[Outer], list[Outer]]:
        """The statements outside functions that only the old version has, and those that only the new one has."""
        # The order of imports is a matter of style. That of other statements is not.
        old, new = (sorted(side.outer, key=_imports_first) for side in (self.old, self.new))
        return _unmatched(old, new)

    def is_private(self, routine: Routine) -> bool:
        """Return whether only this file's functions can call a function. A table or a decorator may hand it on."""
        if not routine.is_private or routine.head or routine.short_name in self.shared:
            return False
        return not any(routine.short_name in statement.mentions for statement in (*self.old.outer, *self.new.outer))

    def callers_of(self, name: str) -> list[Edited]:
        callers = []
        for function in self.functions:
            if any(name in routine.mentions for routine in function.versions):
                callers.append(function)
        return callers


def _unmatched(old: Sequence[_Part], new: Sequence[_Part]) -> tuple[list[_Part], list[_Part]]:
    """Return the parts that a diff of two sequences removes, and those that it adds."""
    old_essences = [part.essence for part in old]
    new_essences = [part.essence for part in new]
    removed: list[_Part] = []
    added: list[_Part] = []
    if old_essences == new_essences:
        return removed, added
    matcher = difflib.SequenceMatcher(None, old_essences, new_essences, autojunk=False)
    for tag, old_start, old_end, start, end in matcher.get_opcodes():
        if tag != "equal":
            removed += old[old_start:old_end]
            added += new[start:end]
    return removed, added


def _imports_first(statement: Outer) -> tuple[bool, str]:
    return not statement.is_import, min(statement.names, default="") if statement.is_import else ""


def targets(files: Sequence[FileVersions]) -> list[Target]:
    """Return the functions to call: the changed ones first, then their callers, and then the private ones."""
    reaching: dict[tuple[FileVersions, Edited], list[Edited]] = {}
    fallbacks = []
    for file in files:
        for function in file.changed:
            if _can_be_called(function) and not file.is_private(function.routine):
                reaching[file, function] = [function]
    for file in files:
        for function in file.changed:
            is_private = file.is_private(function.routine)
            if is_private and _can_be_called(function) and function.is_called_alike:
                fallbacks.append(Target(file, function.routine, (function,), is_fallback=True))
            for place in _callers_to_go_through(function, file, files):
                reaching.setdefault(place, []).append(function)
        for user in _public_users(file, _names_changed_outside_functions(file)):
            reaching.setdefault((file, user), [])
    public = [Target(file, function.routine, tuple(reached)) for (file, function), reached in reaching.items()]
    return public + fallbacks


def _callers_to_go_through(
    function: Edited, file: FileVersions, files: Sequence[FileVersions]
) -> Iterator[tuple[FileVersions, Edited]]:
    """Yield the public functions that lead to a changed one which is not called directly, each with its file."""
    is_private = file.is_private(function.routine)
    if not is_private and _can_be_called(function):
        return
    # A private function that both versions have can only be used by its own file.
    is_local = is_private and len(function.versions) == 2
    for other in files:
        if is_local and other is not file:
            continue
        for caller in _public_users(other, [function.routine.short_name]):
            yield other, caller


def _names_changed_outside_functions(file: FileVersions) -> list[str]:
    removed, added = file.changed_outer
    names = []
    for statement in removed + added:
        names += sorted(statement.names)
    return names


def _can_be_called(function: Edited) -> bool:
    return bool(function.old and function.new and function.new.address)


def _public_users(file: FileVersions, names: Sequence[str]) -> list[Edited]:
    """Return the public functions of a file that use some names, by themselves or through private ones."""
    found: dict[Edited, None] = {}
    for _ in range(_CALLERS_DEPTH):
        callers = [caller for name in names for caller in file.callers_of(name)]
        public = [caller for caller in callers if _can_be_called(caller) and not file.is_private(caller.routine)]
        found.update(dict.fromkeys(public))
        names = list(dict.fromkeys(caller.routine.short_name for caller in callers if caller not in found))
    return list(found)


def constants(target: Target) -> tuple[list[Constant], list[Constant]]:
    """Return the constants of the changed code that a target reaches, and those of the code around it."""
    file = target.file
    changed: list[Step | Outer] = []
    routines = [target.routine]
    for function in target.reaches:
        removed, added = function.changed_steps
        changed += removed + added
        routines += function.versions
    for statements in file.changed_outer:
        changed += statements

    mentioned: set[str] = set()
    for routine in routines:
        mentioned |= routine.mentions
    routines += [routine for routine in file.new.routines if routine.short_name in mentioned]
    around: list[Step | Outer] = []
    for statement in (*file.old.outer, *file.new.outer):
        if statement.names & mentioned:
            around.append(statement)
    for routine in routines:
        around += routine.steps
    return _constants_of(changed), _constants_of(around)


def _constants_of(parts: Sequence[Step | Outer]) -> list[Constant]:
    return [constant for part in parts for constant in part.constants]


def blind_spots(file: FileVersions) -> Iterator[str]:
    """Yield each way in which a file's change could act without any call showing it."""
    removed, added = file.changed_outer
    old_functions = {routine.name for routine in file.old.routines}
    for statement in added:
        if not _serves_only_changed_code(statement, file.new, file.old, old_functions):
            yield f"{file.path}:{statement.line} changes what lies outside the functions."
    for statement in removed:
        is_own = statement.is_import or (statement.is_private and not statement.names & file.shared)
        if not is_own or not _serves_only_changed_code(statement, file.old, file.new, set()):
            yield f"{file.path} changes what lies outside the functions, at its old line {statement.line}."
    for function in file.changed:
        reason = _blind_spot_of(file, function)
        if reason:
            yield f"{function.routine.name} {reason}."


def _serves_only_changed_code(statement: Outer, own: Listing, other: Listing, moved: Collection[str]) -> bool:
    """Return whether a statement only binds names that its own version uses, and that the other knows nothing of."""
    if not statement.is_inert or not statement.names or not statement.names <= own.mentions:
        return False
    known = other.mentions | {name for one in other.outer for name in one.names}
    return all(name in moved or name not in known for name in statement.names)


def _blind_spot_of(file: FileVersions, function: Edited) -> str | None:
    routine = function.routine
    is_private = file.is_private(routine)
    if function.new is None and not is_private:
        return "was removed, and others may call it"
    if function.old and function.new:
        if function.old.head != function.new.head:
            return "has other decorators"
        if function.old.signature != function.new.signature and not is_private:
            return "has other parameters or defaults"
    elif routine.head:
        return "has a decorator, which may act when it is defined"
    elif function.old is None and routine.style != "function" and not is_private:
        return "is a new method, which may take the place of an inherited one"
    callers = [caller.routine for caller in file.callers_of(routine.short_name)] if is_private else []
    if any(not caller.address and not file.is_private(caller) for caller in callers):
        return "is used by a function that cannot be called"
    versions = function.versions
    if any(version.reads_the_clock for version in versions):
        return "depends on the clock"
    if any(_acts_outside(side, version) for side in (file.old, file.new) for version in versions):
        return "may change what is neither its result nor an argument, and that is not compared"
    return None


def _acts_outside(listing: Listing, routine: Routine) -> bool:
    """Return whether a function has an effect that is not compared, or uses one of its file that has."""
    reached = {routine.name: routine}
    pending = [routine]
    while pending:
        current = pending.pop()
        if any(step.acts_outside for step in current.steps):
            return True
        for other in listing.routines:
            if other.short_name in current.mentions and other.name not in reached:
                reached[other.name] = other
                pending.append(other)
    return False
