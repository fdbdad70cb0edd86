"""Notices when a test changes something that later tests can see: a cache, a registry, a constant, a variable.

It lists every object that the project's modules lead to, with the objects that each one holds. A change is reported by
the names through which code could reach it. This runs in the project's interpreter.
"""

from __future__ import annotations

import builtins
import functools
import os
import re
import sys
import warnings
from collections import defaultdict
from gc import get_referents, is_tracked
from itertools import takewhile
from operator import is_
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

# The name of a change that code can feel without naming it.
EVERYTHING = "*"
MOST_OBJECTS = 1_000_000
_OBJECTS_IN_A_GROUP = 256
# By id, since a class of the project may not be hashable.
_PLAIN = frozenset(
    map(id, (str, bytes, int, float, bool, type(None), CodeType, FrameType, BuiltinFunctionType, re.Pattern))
)
# The objects of these packages change with every test, or lead to the runner and all that it holds.
_NOT_FOLLOWED = frozenset({"_pytest", "pluggy", "hypothesis", "coverage", "logging", "typing", "_abc", "doctest"})
# Python and the runners keep their own books under these names.
_BOOKKEEPING = re.compile(
    r"__(warningregistry|slotnames|annotations|builtins|loader|spec)__|__depone.*|@py.*|pytestmark|_?_?pytest_.*"
    r"|_class_?([cC]leanups|SetupFailed)|tearDown_exceptions|std(in|out|err)|last_(type|value|traceback|exc)"
)
_MANGLED = re.compile(r"_[^_]\w*?(__\w+)")
_CACHED_FUNCTION = type(functools.lru_cache(len))
_MISSING = object()
# A test may replace these.
_ENVIRONMENT: Any = os.environ
_getcwd = os.getcwd


def process_facts() -> tuple[Any, ...]:
    """Return what the whole process shares, and no module of the project holds."""
    try:
        folder = _getcwd()
    except OSError:
        folder = ""
    return dict(_ENVIRONMENT._data), folder, list(sys.path)


class _Group:
    """Some objects, with what each held when it was last looked at. One call tells whether any has changed."""

    def __init__(self, objects: list[Any]) -> None:
        self.objects = objects
        self._remember()

    @property
    def size(self) -> int:
        return len(self.objects) + len(self._held)

    def _remember(self) -> None:
        self._held_by_each = [get_referents(one) for one in self.objects]
        self._held = [part for held in self._held_by_each for part in held]

    def changed(self) -> list[Any]:
        if _are_the_same(get_referents(*self.objects), self._held):
            return []
        pairs = zip(self.objects, self._held_by_each)
        changed = [one for one, held in pairs if not _are_the_same(get_referents(one), held)]
        self._remember()
        return changed


def _are_the_same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(is_, first, second))


def _are_equal(first: Any, second: Any) -> bool:
    """Return whether two values are one, or are the same numbers and texts."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if type(first) is tuple:
        return len(first) == len(second) and all(map(_are_equal, first, second))
    return type(first) in (str, bytes, int) and bool(first == second)


class State:
    """All that the project's modules lead to. It runs none of the project's code, and so asks only for types."""

    def __init__(self) -> None:
        self._modules: set[str] = set()
        self._known: dict[int, Any] = {}
        # What leads to each object: a name, or the id of the object that holds it.
        self._holders: dict[int, set[str | int]] = defaultdict(set)
        self._groups: list[_Group] = []
        self._new: list[Any] = []
        self._waiting: list[Any] = []
        # Each dictionary of a module or a class, with a copy of it, and whether it is the project's own.
        self._namespaces: dict[int, tuple[dict[Any, Any], bool]] = {}
        self._cache_hits: dict[Any, int] = {}
        # Each dictionary with weak keys, and the newest of its keys at the last look.
        self._weak_tables: dict[int, tuple[Any, Any]] = {}
        # How many references a look compares.
        self.size = 0
        self._add_namespace(vars(builtins), is_own=False)
        self._add_namespace(sys.modules, is_own=False)

    @property
    def is_too_large(self) -> bool:
        return len(self._known) > MOST_OBJECTS

    def add_modules(self, namespaces: list[dict[str, Any]]) -> None:
        """Start to watch some modules of the project."""
        self._modules.update(str(namespace.get("__name__")) for namespace in namespaces)
        for namespace in namespaces:
            self._add_namespace(namespace, is_own=True)
        self._follow()

    def add_value(self, name: str, value: Any) -> None:
        """Start to watch a value that tests get under some name, as that of a shared fixture."""
        self._reach(value, name)
        self._follow()

    def changes(self) -> set[str]:
        """Return the names of all that has changed since the last call."""
        names: set[str] = set()
        changed = [one for group in self._groups for one in group.changed()]
        for one in changed:
            if id(one) in self._namespaces:
                names |= self._changes_in_namespace(one)
            else:
                names |= self._names_of(one)
                self._waiting.append(one)
        for table, newest in list(self._weak_tables.values()):
            if self._has_lasting_keys_after(table, newest):
                names |= self._names_of(table)
            self._note_weak_table(table)
        self._follow()
        return names

    def _note_weak_table(self, table: Any) -> None:
        self._weak_tables[id(table)] = (table, next(reversed(table.data), None))

    def _has_lasting_keys_after(self, table: Any, newest: Any) -> bool:
        """An entry under one of a test's own objects is out of every other test's reach."""
        references = takewhile(lambda reference: reference is not newest, reversed(list(table.data)))
        keys = [reference() for reference in references]
        return any(id(key) in self._known or issubclass(type(key), (type, ModuleType)) for key in keys)

    def caches_hit(self) -> set[str]:
        """Return the names of the `lru_cache` functions that have answered from their cache since the last call."""
        names: set[str] = set()
        for function, before in self._cache_hits.items():
            hits = _CACHED_FUNCTION.cache_info(function).hits
            if hits != before:
                self._cache_hits[function] = hits
                names |= self._names_of(function)
        return names

    def _changes_in_namespace(self, namespace: dict[Any, Any]) -> set[str]:
        before, is_own = self._namespaces[id(namespace)]
        now = dict(namespace)
        self._namespaces[id(namespace)] = (now, is_own)
        names = set()
        for name in {*before, *now}:
            old, new = before.get(name, _MISSING), now.get(name, _MISSING)
            is_an_import = old is _MISSING and issubclass(type(new), ModuleType) and vars(new).get("__spec__")
            if _are_equal(old, new) or is_an_import or not isinstance(name, str) or _BOOKKEEPING.fullmatch(name):
                continue
            if namespace is vars(builtins) and name == "_" and not {type(old), type(new)} & {FunctionType, MethodType}:
                continue  # A doctest leaves its last value here. Only gettext's function is meant for others.
            if namespace is sys.modules:
                # Some modules bring others that have no file, as `os` brings `os.path`.
                if old is not _MISSING or name.partition(".")[0] not in set(now) - set(before) - {name}:
                    names.add(EVERYTHING)
                continue
            names |= _spellings(name)
            # A replaced function or operator may be called by code that is not the project's.
            if callable(old) or name.endswith("__"):
                names.add(EVERYTHING)
            if is_own:
                self._reach(new, name)
        return names

    def _names_of(self, changed: Any) -> set[str]:
        names = set()
        seen: set[str | int] = set()
        waiting: list[str | int] = [id(changed)]
        while waiting:
            holder = waiting.pop()
            if isinstance(holder, str):
                names |= _spellings(holder)
                continue
            further = self._holders.get(holder, set()) - seen
            seen |= further
            waiting.extend(further)
        return names

    def _add_namespace(self, namespace: dict[Any, Any], is_own: bool) -> None:
        key = id(namespace)
        if key not in self._known:
            self._known[key] = namespace
            self._new.append(namespace)
        elif key in self._namespaces and (self._namespaces[key][1] or not is_own):
            return
        self._namespaces[key] = (dict(namespace), is_own)
        if not is_own:
            return
        for name, value in list(namespace.items()):
            if isinstance(name, str) and not _BOOKKEEPING.fullmatch(name):
                self._reach(value, name)

    def _reach(self, value: Any, holder: str | int) -> None:
        kind = type(value)
        # The runners put the filters for warnings back after each test.
        if id(kind) in _PLAIN or (kind is tuple and not is_tracked(value)) or value is warnings:
            return
        key = id(value)
        if issubclass(kind, (type, ModuleType)):
            # What a class or a module holds is reached by its own name. Those of others count where they are named.
            if key not in self._known and (isinstance(holder, str) or _module_of(value) in self._modules):
                self._known[key] = value
                self._waiting.append(value)
            return
        if _module_of(kind).partition(".")[0] in _NOT_FOLLOWED or value is _ENVIRONMENT:
            return
        self._holders[key].add(holder)
        if key in self._known:
            return
        self._known[key] = value
        if kind is WeakKeyDictionary:
            self._note_weak_table(value)
            return
        self._waiting.append(value)
        if kind not in (tuple, frozenset, FunctionType):
            self._new.append(value)

    def _follow(self) -> None:
        while self._waiting and not self.is_too_large:
            value = self._waiting.pop()
            kind = type(value)
            if issubclass(kind, ModuleType):
                self._add_namespace(ModuleType.__getattribute__(value, "__dict__"), is_own=False)
            elif issubclass(kind, type):
                view = type.__dict__["__dict__"].__get__(value)
                self._add_namespace(get_referents(view)[0], is_own=_module_of(value) in self._modules)
            elif kind is FunctionType:
                self._follow_function(value)
            else:
                self._follow_object(value)
        self._group_the_new()

    def _follow_object(self, value: Any) -> None:
        if type(value) is _CACHED_FUNCTION:
            self._cache_hits.setdefault(value, value.cache_info().hits)
        key = id(value)
        for held in get_referents(value):
            # A generator holds the whole namespace of its module.
            if type(held) is not dict or "__builtins__" not in held:
                self._reach(held, key)

    def _follow_function(self, function: FunctionType) -> None:
        key = id(function)
        code = function.__code__
        # Whoever enters a function has its closure and its defaults at hand, and its text holds its name.
        self._holders[key].add(code.co_name)
        for held in (function.__closure__, function.__defaults__, function.__kwdefaults__, function.__dict__):
            self._reach(held, key)
        if code.co_name == "<lambda>":
            # It has no mark, so its callers stand for it.
            for name in code.co_names:
                self._reach(function.__globals__.get(name), key)

    def _group_the_new(self) -> None:
        new, self._new = self._new, []
        for start in range(0, len(new), _OBJECTS_IN_A_GROUP):
            self._groups.append(_Group(new[start : start + _OBJECTS_IN_A_GROUP]))
            self.size += self._groups[-1].size


def _module_of(class_or_module: Any) -> str:
    if not issubclass(type(class_or_module), type):
        return ""
    try:
        return str(type.__dict__["__module__"].__get__(class_or_module))
    except AttributeError:
        return ""


def _spellings(name: str) -> set[str]:
    """Return a name, and the one that the source has for it if Python has put a class's name in front."""
    mangled = _MANGLED.fullmatch(name)
    if mangled:
        return {name, mangled[1]}
    return {name}
