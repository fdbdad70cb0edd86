"""Decides which tests a difference between two trees can affect. Whatever is in doubt runs."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from depone.core.runs import Key
from depone.core.traces import EVERYTHING, SHARED, Trace, Usage, number_of


@dataclass
class Difference:
    """How a tree differs from the one that was traced, where that can be pinned down."""

    # The numbers of the functions whose text differs.
    functions: set[int] = field(default_factory=set)
    # Files with another text.
    edited: set[str] = field(default_factory=set)
    # Test files whose import may do something else.
    reloaded: set[str] = field(default_factory=set)
    # Folders with a new entry.
    grown: set[str] = field(default_factory=set)
    # The file and the function's bare name, for each changed function of a test file.
    tests: set[Key] = field(default_factory=set)


def is_imported(trace: Trace, path: str) -> bool:
    """Return whether some module seems to import a test file."""
    return posixpath.splitext(posixpath.basename(path))[0] in trace.imported


def affected(trace: Trace, difference: Difference) -> set[Key]:
    """Return the usages that hold a part of the difference themselves."""
    found = set()
    for usage in trace.usages:
        bare_name = usage.name.partition("[")[0].rpartition("::")[2]
        if (
            not difference.functions.isdisjoint(usage.functions)
            or not difference.edited.isdisjoint(usage.read)
            or not difference.grown.isdisjoint(usage.listed)
            or usage.file in difference.reloaded
            or (usage.file, bare_name) in difference.tests
        ):
            found.add(usage.key)
    return found


def entering(trace: Trace, functions: set[int]) -> set[Key]:
    return {usage.key for usage in trace.usages if not functions.isdisjoint(usage.functions)}


class TracedSuite:
    """The tests of a trace, and the state through which one can affect another."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self.usages = {usage.key: usage for usage in trace.usages}
        self.tests = {key for key in self.usages if key[1]}
        self._tests_of: dict[str, list[Key]] = defaultdict(list)
        self._writers: dict[str, set[Key]] = defaultdict(set)
        for usage in trace.usages:
            if usage.name:
                self._tests_of[usage.file].append(usage.key)
            for name in usage.writes:
                self._writers[name].add(usage.key)

    def reusable(self, changed: Iterable[Key], running: Iterable[Key] = (), names: Iterable[str] = ()) -> set[Key]:
        """Return the tests that need not run.

        The `changed` usages may act in another way than they did, and so may what goes by the `names`. The `running`
        ones have to run, and will act as before.
        """
        disturbed = self.disturbed(changed, names)
        # Where a whole file would have to run for one skipped test, that stays skipped for as long as the rest hold.
        settled = ("passed", "skipped") if self._trace.is_by_file else ("passed",)
        unproven = {key for key in self.tests if self.usages[key].outcome not in settled}
        to_run = self._with_those_they_rely_on(disturbed | unproven | self._spread_to_tests(running))
        if self._trace.is_by_file:
            files = {file for file, _ in to_run}
            return {key for key in self.tests if key[0] not in files}
        return self.tests - to_run

    def disturbed(self, changed: Iterable[Key], names: Iterable[str] = ()) -> set[Key]:
        """Return the usages that may act in another way, with those that use what any of them leaves behind."""
        untraceable = [key for key, usage in self.usages.items() if usage.untraceable]
        found: set[Key] = set()
        seen_names: set[str] = set()
        keys = {*changed, *untraceable}
        new_names = set(names)
        while keys or new_names:
            keys = self._spread_to_tests(keys - found) - found
            found |= keys
            new_names.update(name for key in keys if key in self.usages for name in self.usages[key].writes)
            new_names -= seen_names
            if EVERYTHING in new_names:
                return set(self.usages)
            seen_names |= new_names
            keys = {key for name in new_names for key in self._users.get(number_of(name), ())} - found
            new_names = set()
        return found

    def _spread_to_tests(self, keys: Iterable[Key]) -> set[Key]:
        """Return some usages, with the tests for which they count."""
        found = set(keys)
        for file, name in list(found):
            if name:
                continue
            # A file without tests can only be there for the others.
            if file not in self._tests_of or is_imported(self._trace, file):
                return set(self.usages)
            found.update(self._tests_of[file])
        return found

    def _with_those_they_rely_on(self, keys: set[Key]) -> set[Key]:
        """Return some tests, with those that leave something behind which they may use."""
        found = set(keys)
        if not found:
            return found
        unused = dict(self._writers)
        while True:
            with_files = found | {(file, "") for file, _ in found}
            used = [name for name in unused if self._is_used_by_any(name, with_files)]
            if not used:
                return found
            for name in used:
                # Where single tests are left out, every file is still imported.
                found.update(key for key in unused.pop(name) if key[1] or self._trace.is_by_file)

    def _is_used_by_any(self, name: str, keys: set[Key]) -> bool:
        return name == EVERYTHING or not keys.isdisjoint(self._users.get(number_of(name), ()))

    @cached_property
    def _users(self) -> dict[int, set[Key]]:
        """The usages whose code has each name that any of them writes."""
        written = set(map(number_of, self._writers))
        names_in = {function: written.intersection(words) for function, words in self._trace.words.items()}
        naming = {function for function, names in names_in.items() if names}
        users = defaultdict(set)
        for key, usage in self.usages.items():
            # The imports are over before any test leaves something behind.
            if key == SHARED:
                continue
            names = written.intersection(usage.words)
            names.update(*(names_in[function] for function in naming.intersection(usage.functions)))
            for name in names:
                users[name].add(key)
        return users


def joined(traces: Sequence[Trace]) -> Trace:
    """Return one trace for several. A test that is in more than one has used all that they say."""
    usages: dict[Key, Usage] = {}
    words: dict[int, tuple[int, ...]] = {}
    for trace in traces:
        words |= trace.words
        for usage in trace.usages:
            usages[usage.key] = _both(usages[usage.key], usage) if usage.key in usages else usage
    return Trace.model_construct(
        loaded=tuple(sorted({path for trace in traces for path in trace.loaded})),
        imported=tuple(sorted({name for trace in traces for name in trace.imported})),
        words=words,
        usages=tuple(usages.values()),
        is_by_file=any(trace.is_by_file for trace in traces),
    )


def _both(first: Usage, second: Usage) -> Usage:
    fields: dict[str, object] = {"stamps": first.stamps | second.stamps}
    fields["untraceable"] = first.untraceable or second.untraceable
    for name in ("functions", "read", "listed", "words", "writes"):
        fields[name] = tuple({*getattr(first, name), *getattr(second, name)})
    return second.model_copy(update=fields)


def kept_for(trace: Trace, tests: Collection[Key]) -> Trace:
    """Return the part of a trace that some of its tests depend on."""
    wanted = {SHARED, *tests, *((file, "") for file, _ in tests)}
    return trace.model_copy(update={"usages": tuple(usage for usage in trace.usages if usage.key in wanted)})


def put_in_doubt(before: Trace, after: Trace, changed: set[Key], reused: set[Key]) -> set[Key]:
    """Return the reused tests that should have run, in the light of what the others then did.

    A changed or new test may have begun to leave something behind, or to use what another leaves.
    """
    writes_before = {usage.key: usage.writes for usage in before.usages}
    names = set()
    for usage in after.usages:
        if usage.key in changed or usage.key not in writes_before or not usage.name:
            names.update(set(usage.writes).difference(writes_before.get(usage.key, ())))
    suite = TracedSuite(after)
    return reused - suite.reusable((), suite.tests - reused, names)


def keeps_to_its_copy(trace: Trace) -> bool:
    """Return whether no test seems to hold a port, or a file outside its copy, that another run could want too."""
    return all(usage.untraceable in ("", "draws random numbers") for usage in trace.usages)
