"""The recorder: decides which functions and statements of a change to watch, and reads which tests reached them."""

import hashlib
import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.recording import ChangedFunction, Footprint, FunctionId, Recording
from depone.core.runs import Key
from depone.core.traces import number_of, number_of_function
from depone.guard.paths import inside
from depone.languages.functions import Function, Probe, Probes, Site
from depone.languages.job import Job, printable, read_report
from depone.languages.outline import squeeze
from depone.languages.registry import folder_of, language_of
from depone.languages.roles import unit_of
from depone.languages.suites import Suite
from depone.languages.tokens import without_imports
from depone.system.git.repository import Repository
from depone.system.git.trees import Delta
from depone.testrun.collect.reports import public_name

# These lines outside a function only hold functions, or make them known.
_FRAME = re.compile(
    r"\W*|(export )?(default )?(abstract )?class \w.*|package \w+|(module\.)?exports\b.*|export [{*].*|/?\*.*"
)
_NOT_THE_PRODUCT = re.compile(
    r"(^|/)(examples?|samples?|demos?|docs?|bench\w*|scripts?|tools?|playground|migrations|dist)/"
)


@dataclass(frozen=True)
class _WatchedFile:
    """`functions` has each changed function with its entry, and with the sites of its changed statements."""

    path: str
    changes_on_load: bool
    functions: list[tuple[ChangedFunction, Site, list[Site]]]


@dataclass(frozen=True)
class Notes:
    """Probes that write down the arguments of calls. `read` is called after each run that had them."""

    probes: Probes
    read: Callable[[Job], None]


@dataclass
class Watch:
    """What is watched in one suite's run."""

    files: list[_WatchedFile]
    notes: Notes | None = None
    probes: dict[str, list[Probe]] = field(default_factory=dict)
    # What each probe's number stands for: a function, and a line unless it is the function's entry.
    meanings: list[tuple[FunctionId, int | None]] = field(default_factory=list)

    def __post_init__(self) -> None:
        for file in self.files:
            self.probes[file.path] = []
            for function, entry, sites in file.functions:
                self._add(function.id, None, entry)
                for site in sites:
                    self._add(function.id, site.line, site)

    def _add(self, function: FunctionId, line: int | None, site: Site) -> None:
        self.probes[function[0]].append(Probe(len(self.meanings), site))
        self.meanings.append((function, line))

    @property
    def probes_and_notes(self) -> Probes:
        notes = self.notes.probes if self.notes else {}
        return {path: [*probes, *notes.get(path, ())] for path, probes in self.probes.items()}

    @property
    def function_numbers(self) -> set[int]:
        """The watched functions, as a trace has them. One that knows only files has a number for each of those."""
        of_files = {number_of(unit_of(path)) for path, probes in self.probes_and_notes.items() if probes}
        return of_files | {number_of_function(*function) for function, _ in self.meanings}

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.files).encode()).hexdigest()

    def recording(self, job: Job, secrets: set[str]) -> Recording | None:
        """Return what one run recorded, or None if the recorder never started."""
        events = list(_events(job))
        if events and self.notes:
            self.notes.read(job)
        if not events or not self.meanings:
            return None
        reached: dict[Key, set[int]] = defaultdict(set)
        unseen = set()
        unwatched = set()
        for event in events:
            if "unseen" in event:
                unseen.add(_from_the_root(job, event["unseen"]))
            elif "unwatched" in event:
                unwatched.add(_key_of(event["unwatched"], job, secrets))
            elif "test" in event:
                reached[_key_of(event["test"], job, secrets)].update(event["probes"])

        tests_by_probes = defaultdict(list)
        for key, numbers in sorted(reached.items()):
            tests_by_probes[frozenset(numbers)].append(key)
        return Recording(
            watched=tuple(self.probes),
            changed_on_load=tuple(file.path for file in self.files if file.changes_on_load),
            unseen=tuple(sorted(unseen)),
            unwatched=tuple(sorted(unwatched)),
            functions=tuple(function for file in self.files for function, _, _ in file.functions),
            footprints=tuple(self._footprint(tests, numbers) for numbers, tests in tests_by_probes.items()),
        )

    def _footprint(self, tests: Sequence[Key], numbers: frozenset[int]) -> Footprint:
        functions = set()
        lines = defaultdict(set)
        for number in numbers:
            function, line = self.meanings[number]
            functions.add(function)
            if line is not None:
                lines[function[0]].add(line)
        return Footprint(
            tests=tuple(tests),
            functions=tuple(sorted(functions)),
            lines={path: tuple(sorted(lines[path])) for path in sorted(lines)},
        )


def _events(job: Job) -> Iterator[dict[str, Any]]:
    for line in read_report(job.record).split("\n"):
        try:
            yield json.loads(line)
        except ValueError:
            # A process that was killed may have written half a line.
            continue


def _key_of(test: list[str], job: Job, secrets: set[str]) -> Key:
    file, name = map(printable, test)
    return _from_the_root(job, file), public_name(name, secrets)


def _from_the_root(job: Job, path: str) -> str:
    if not os.path.isabs(path):
        return path
    return job.relative(path)


class Recorder:
    """The changed functions of a change. A file that is too large, or does not parse, is not watched."""

    def __init__(self, repo: Repository, deltas: Sequence[Delta], files: Sequence[ChangedFile]) -> None:
        changed = [(delta, file) for delta, file in zip(deltas, files, strict=True) if _is_code(file)]
        changed = changed[: limits.SKETCHED_FILES]
        entries = [entry for delta, _ in changed for entry in (delta.old, delta.new) if entry]
        documents = dict(zip(entries, repo.documents(entries, limits.SKETCHED_BYTES), strict=True))

        versions = []
        for delta, file in changed:
            sides = [documents[entry] if entry else None for entry in (delta.old, delta.new)]
            if not any(side and side.unread for side in sides):
                versions.append(_Versions(file, *(side.text if side else "" for side in sides)))
        old_essences = {function.essence for one in versions for function in one.old_functions or ()}

        self.notes_for: Callable[[Suite], Notes | None] = lambda _: None
        self._files: list[_WatchedFile] = []
        probes_left = limits.PROBES
        for one in versions:
            watched = one.watched(old_essences)
            if watched is None:
                continue
            probes_left -= sum(1 + len(sites) for _, _, sites in watched.functions)
            if probes_left < 0:
                break
            self._files.append(watched)

    def watch_for(self, suite: Suite) -> Watch | None:
        """Return what to watch in a suite's run, or None if none of its files can be."""
        files = [file for file in self._files if folder_of(file.path) == suite.language]
        if suite.language == "go":
            # The probes import a package of the suite's own module.
            files = [file for file in files if inside(file.path, suite.root)]
            files = [file for file in files if not any(inside(file.path, folder) for folder in suite.nested)]
        notes = self.notes_for(suite)
        if not notes and not any(file.functions for file in files):
            return None
        return Watch(files, notes)


def _is_code(file: ChangedFile) -> bool:
    return file.role == "source" and file.kind == "text" and not file.same_program and bool(language_of(file.path))


class _Versions:
    """The two texts of one source file."""

    def __init__(self, file: ChangedFile, old: str, new: str) -> None:
        language = language_of(file.path)
        assert language
        self._file = file
        self._old = old
        self._new = new
        self.old_functions = language.functions(file.old_path or file.path, old)
        self._new_functions = language.functions(file.path, new)

    def watched(self, old_essences: set[str]) -> _WatchedFile | None:
        """Return what to watch in the file. A function among `old_essences` was only moved or renamed."""
        # Only `\n` ends a line where the probes are placed, and a column counts bytes of UTF-8.
        is_unusual = bool(re.search("[\r\ufffd]", self._new))
        if self._file.status == "deleted" or self.old_functions is None or self._new_functions is None or is_unusual:
            return None

        unchanged = {(function.name, function.essence) for function in self.old_functions}
        added_lines = {number for number, _ in self._file.added_lines()}
        functions = []
        for function in self._new_functions:
            if (function.name, function.essence) in unchanged:
                continue
            sites = {site.line: site for site in reversed(function.statements) if site.line in added_lines}
            is_excused = function.is_idle or function.essence in old_essences
            changed = ChangedFunction(
                path=self._file.path,
                name=function.name,
                line=function.first_line,
                lines=tuple(sorted(sites)),
                needs_test=not is_excused and not _NOT_THE_PRODUCT.search(self._file.path),
            )
            functions.append((changed, function.entry, list(sites.values())))
        return _WatchedFile(self._file.path, self._changes_on_load(self.old_functions, self._new_functions), functions)

    def _changes_on_load(self, old: Sequence[Function], new: Sequence[Function]) -> bool:
        """Return whether a test could see the change without entering a function."""
        heads = {(function.name, function.head) for function in new}
        if any((function.name, function.head) not in heads for function in old if " " not in function.name):
            return True
        return _lines_outside(self._old, old) != _lines_outside(self._new, new)


def _lines_outside(text: str, functions: Sequence[Function]) -> Counter[str]:
    lines = text.split("\n")
    for function in functions:
        length = function.last_line - function.first_line + 1
        lines[function.first_line - 1 : function.last_line] = [""] * length
    code = squeeze(without_imports("\n".join(lines)))
    return Counter(line for line in code.split("\n") if not _FRAME.fullmatch(line))
