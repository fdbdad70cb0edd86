"""Finds the commands that generate ignored files: a Makefile's rules, `go generate`, and package scripts."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from depone.guard.paths import inside
from depone.languages import makefile, outputs
from depone.languages.building import REACHES_OUT, Build, Demand, Sources, is_in_repository, joined
from depone.languages.generated import says_generated
from depone.languages.suites import SUFFIXES

# Any other target or script could do anything, such as deploy, so it is never run for the sake of a file.
_GENERATES = re.compile(r"(.*[:_-])?(gen|generate|codegen|regen|protos?|protobufs?|protoc|grpc|stubs)([:_-].*)?")
_BUILDS = re.compile(r"(pre|post)?(build|compile|assets|bundle)([:_-].*)?|prepare|postinstall|all")
_NEVER_ENDS_OR_UNDOES = re.compile(r"watch|serve|clean|check|lint|docs?\b|docker|image|release|deploy|publish")
BEFORE_AN_OUTPUT = r"(>|\s-[od]|[-_]out(put|dir|file|-dir|-file)?|\btee|\b(cp|mv)(\s+\S+)+?)[\s=:\"']+(\./)?"
_WRITES = re.compile(r"write|dump|save|, *(mode *= *)?['\"]wb?['\"]|os\.Create|>", re.IGNORECASE)
_C_SUFFIXES = (".c", ".h", ".cc", ".cpp", ".hpp", ".pyx", ".rs")
_MOST_OUTPUTS_SEARCHED = 20
_MOST_RENEWALS = 50


class Generator(Build):
    """Writes files that the tree's own code imports or opens."""

    def __init__(self, sources: Sources, folder: str, command: str, made: Sequence[str]) -> None:
        super().__init__(folder, command, with_whole_folders(sources, made))
        self._sources = sources

    def is_needed(self, demand: Demand, later: Sequence[Build]) -> bool:
        return is_used(self._sources, self.outputs, demand, later)


class _Renewal(Build):
    """Asks make for an ignored file that a rule with computed targets may write.

    The file is lent, and is older than every file of the copy. So make writes it again if it has a rule, and else
    leaves it alone.
    """

    # Its inputs do not show whether the copy has borrowed the file.
    is_reusable = False

    def __init__(self, sources: Sources, folder: str, command: str, file: str) -> None:
        super().__init__(folder, command, ())
        self._sources = sources
        self._file = file

    def is_needed(self, demand: Demand, later: Sequence[Build]) -> bool:
        folder = posixpath.dirname(self._file)
        # Tests may list a folder of generated files, and name none of them.
        paths = [self._file, folder] if folder in self._sources.ignored else [self._file]
        return is_used(self._sources, paths, demand, later)


def with_whole_folders(sources: Sources, made: Sequence[str]) -> list[str]:
    """Return some generated files, with an ignored folder in place of its files if it holds nothing but their code."""
    paths = list(made)
    for folder in sources.ignored:
        files = sources.ignored_files(folder)
        code = [file for file in files if outputs.is_code(file)]
        is_generated = len(code) == len(files) or outputs.has_generated_name(folder)
        if code and is_generated and set(made).issuperset(code):
            paths = [folder, *(path for path in paths if not inside(path, folder))]
    return paths


def is_used(sources: Sources, made: Sequence[str], demand: Demand, later: Sequence[Build]) -> bool:
    """Return whether the suite's own code uses one of some files, or code that a `later` build compiles does."""
    suffixes = SUFFIXES.get(demand.suite.language, ("",))
    for output in made[:_MOST_OUTPUTS_SEARCHED]:
        for user in sources.users_of(output):
            if demand.covers(user) and user.endswith(suffixes):
                return True
            is_compiled_later = any(inside(user, build.folder) for build in later)
            if is_compiled_later and user.endswith((*suffixes, *_C_SUFFIXES)):
                return True
    return False


def go_generators(sources: Sources, ignored: Sequence[str]) -> list[Build]:
    """Return a build for each Go package whose `go generate` writes some of the `ignored` files."""
    if not sources.named("go.mod") or not ignored:
        return []
    made_by_folder: dict[str, list[str]] = {}
    for path in sources.matching("^//go:generate ", ["*.go"]):
        folder = posixpath.dirname(path)
        directives = " ".join(re.findall(r"^//go:generate (.*)", sources.text(path), re.MULTILINE))
        if REACHES_OUT.search(directives):
            continue
        for file in ignored:
            # Tools such as stringer choose the name themselves.
            is_beside = posixpath.dirname(file) == folder and file.endswith(".go")
            if is_beside or _writes(sources, folder, directives, file, is_generator=True):
                made_by_folder.setdefault(folder, []).append(file)
    return [Generator(sources, folder, "go generate", made) for folder, made in made_by_folder.items()]


def is_named_as_generator(name: str) -> bool:
    """Return whether a target or a script is called what those are called that only write files."""
    return _GENERATES.fullmatch(name) is not None and not _NEVER_ENDS_OR_UNDOES.search(name)


def made_by(sources: Sources, folder: str, name: str, commands: str, ignored: Sequence[str]) -> list[str]:
    """Return the `ignored` files that a target or a script writes, as far as its name and its commands tell."""
    is_generator = _GENERATES.fullmatch(name) is not None
    if name in ("prepare", "postinstall") and re.search(r"\b(generate|codegen|protoc)\b", commands):
        is_generator = True
    if not (is_generator or _BUILDS.fullmatch(name)):
        return []
    if _NEVER_ENDS_OR_UNDOES.search(name) or "--watch" in commands or REACHES_OUT.search(commands):
        return []
    return [file for file in ignored if _writes(sources, folder, commands, file, is_generator)]


def _writes(sources: Sources, folder: str, commands: str, file: str, is_generator: bool) -> bool:
    """Return whether some commands seem to write a file. For data the signs must be plain, since it may be an input."""
    is_code = outputs.is_code(file)
    written = posixpath.relpath(file, folder or ".")
    places = [written]
    if is_code and not sources.holds(posixpath.dirname(file)):
        places.append(posixpath.dirname(written))
    for place in filter(None, places):
        if re.search(rf"{BEFORE_AN_OUTPUT}{re.escape(place)}/?(?![\w./-])", commands):
            return True

    name = re.compile(rf"(?<![\w.-]){re.escape(posixpath.basename(file))}(?![\w.-])")
    for word in set(re.findall(r"[\w./-]+\.\w+", commands)):
        for line in sources.text(joined(folder, word)).split("\n"):
            if name.search(line) and ((is_code and is_generator) or _WRITES.search(line)):
                return True

    if not (is_generator and is_code and inside(file, folder)):
        return False
    return outputs.has_generated_name(file) or says_generated(sources.text_on_disk(file))


@dataclass(frozen=True)
class _Rule:
    """A Makefile's rule, with its variables filled in."""

    targets: list[str]
    needs: list[str]
    recipe: str


def make_generators(sources: Sources, ignored: Sequence[str]) -> list[Build]:
    """Return the builds with which the tree's Makefiles write the `ignored` files, or others that the tree lacks."""
    builds: list[Build] = []
    for path in sources.named(*makefile.NAMES):
        folder = posixpath.dirname(path)
        rules = _rules_of(makefile.with_includes(path, sources.paths, sources.text))
        # Make takes these as done, and so skips the steps that would install something on the way.
        fetching = [target for rule in rules if REACHES_OUT.search(rule.recipe) for target in rule.targets]
        needed = {need for rule in rules for need in rule.needs}
        make = ["make", *(f"--assume-old={target}" for target in fetching if target in needed)]

        left = list(ignored)
        for targets, made in _files_with_rules(sources, folder, rules, ignored):
            builds.append(Generator(sources, folder, shlex.join([*make, *targets]), made))
            left = [file for file in left if not any(inside(file, output) for output in made)]
        for rule in rules:
            made = made_by(sources, folder, rule.targets[0], rule.recipe, left)
            if made:
                builds.append(Generator(sources, folder, shlex.join([*make, rule.targets[0]]), made))
                left = [file for file in left if file not in made]
        if _has_computed_targets(rules):
            for file in _may_be_computed(folder, left):
                command = shlex.join([*make, f"./{posixpath.relpath(file, folder or '.')}"])
                builds.append(_Renewal(sources, folder, command, file))
    return builds


def _has_computed_targets(rules: Sequence[_Rule]) -> bool:
    """Return whether only make itself can tell what some rules write, and none of those installs or downloads."""
    computed = [rule for rule in rules if rule.recipe and any("$" in target for target in rule.targets)]
    return bool(computed) and not any(REACHES_OUT.search(rule.recipe) for rule in computed)


def _may_be_computed(folder: str, ignored: Sequence[str]) -> list[str]:
    files = [file for file in ignored if inside(file, folder) and not outputs.is_local(file)]
    return [file for file in files if not outputs.is_compiled(file)][:_MOST_RENEWALS]


def _rules_of(text: str) -> list[_Rule]:
    parsed = makefile.Makefile(text)
    rules = []
    for block in parsed.blocks:
        targets = parsed.expand(" ".join(block.names)).split()
        if block.recipe and targets:
            needs = parsed.expand(" ".join(block.needs)).split()
            rules.append(_Rule(targets, needs, parsed.expand("\n".join(block.recipe)).strip()))
    return rules


def _files_with_rules(
    sources: Sources, folder: str, rules: Sequence[_Rule], ignored: Sequence[str]
) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the targets of each rule that are files which the tree lacks, and their paths."""
    phony = {name for rule in rules if rule.targets == [".PHONY"] for name in rule.needs}
    for rule in rules:
        if not rule.recipe or REACHES_OUT.search(rule.recipe):
            continue
        targets = []
        for target in rule.targets:
            if "%" in target:
                targets += _matching_pattern(sources, folder, target, rule, ignored)
            elif target not in phony and _is_generated(sources, folder, target, rule, ignored):
                targets.append(target)
        if targets:
            yield targets, [joined(folder, target) for target in targets]


def _is_generated(sources: Sources, folder: str, target: str, rule: _Rule, ignored: Sequence[str]) -> bool:
    path = joined(folder, target)
    if not is_in_repository(path) or sources.holds(path) or outputs.is_installed(path):
        return False
    if posixpath.basename(path).startswith(".") or "$" in target:
        return False
    files = [file for file in ignored if inside(file, path)]
    # A target without a suffix is an action, unless the checkout shows that it is a file.
    if not files and "." not in posixpath.basename(path):
        return False
    if outputs.is_local(path) and re.match(r"@?(cp|test|\[)\s", rule.recipe):
        return False  # A sample was copied once, and the user has edited the copy since.
    if outputs.is_code(path) or any(map(sources.is_program, files)):
        return True
    # Data that is made from nothing in the tree is the same on every side.
    words = [*rule.needs, *re.findall(r"[\w./-]+\.\w+", rule.recipe)]
    return any("$" in word or sources.holds(joined(folder, word)) for word in words)


def _matching_pattern(sources: Sources, folder: str, pattern: str, rule: _Rule, ignored: Sequence[str]) -> list[str]:
    """Return the targets of a pattern rule that are ignored files, and whose input the tree has."""
    start, _, end = pattern.partition("%")
    targets = []
    for file in ignored:
        target = posixpath.relpath(file, folder or ".")
        if not (target.startswith(start) and target.endswith(end)):
            continue
        stem = target.removeprefix(start).removesuffix(end)
        inputs = [joined(folder, need.replace("%", stem)) for need in rule.needs if "%" in need]
        if any(path in sources.paths for path in inputs):
            targets.append(target)
    return targets
