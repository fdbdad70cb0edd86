"""The builds of JavaScript packages, and which of them a suite's tests need."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cached_property

from depone.guard.paths import inside
from depone.languages import generators
from depone.languages.building import REACHES_OUT, Build, Demand, Sources, joined, start
from depone.languages.imports import folders_above
from depone.languages.javascript.workspace import Package, Workspace
from depone.languages.job import Job, Report
from depone.languages.recipes import call_in, steps
from depone.languages.registry import parse_call
from depone.languages.roles import SCRIPT_SUFFIXES, TEST_SIDE, role_of

_BUILD_SCRIPTS = ("build", "compile", "build:lib", "bundle", "prepare", "prepack", "prepublishOnly", "prepublish")
_SCRIPT_FILES = [f"*{suffix}" for suffix in (*SCRIPT_SUFFIXES, ".vue", ".svelte")]
_PART = re.compile(r"""(?:"[^"]*"|'[^']*'|(?<!&)&(?!&)|[^&;"'])+""")
_RUNS_A_SCRIPT = re.compile(r"(?:npm|pnpm|yarn|bun|node)(?: (?:run|run-script|--run|-s|--silent))* ([\w:.-]+)(?: -s)?")
_ONLY_CHECKS = re.compile(
    r"--noEmit|(?<![\w./-])(eslint|tslint|oxlint|jshint|xo|standard|semistandard|prettier|biome|stylelint|tsd|knip"
    r"|publint|attw|cspell|markdownlint\S*|flow|husky|lefthook|simple-git-hooks|lint\S*|typecheck)(\s|$)"
)
_COMPILES = re.compile(
    r"(?<![\w./-])(tsc|tsup|tsdown|tshy|rollup|babel|esbuild|unbuild|swc|webpack|microbundle|build)(\s|$)"
)
_BUILDS_SIBLINGS = re.compile(r"\btsc (-b|--build)\b|--workspaces|\s-r\s|--recursive|\b(turbo|lerna|nx)\s")
_MAY_DEFINE_ALIASES = re.compile(r"(vite|vitest|jest)[.-].*|package\.json")
_INSTALL_COMMANDS = {
    "pnpm-lock.yaml": "pnpm install",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
    "bun.lockb": "bun install",
    "package-lock.json": "npm ci",
}
_PRISMA_GENERATES = re.compile(r"\b(prisma|zenstack) generate\b")
_PRISMA_SCHEMAS = ("prisma/schema.prisma", "schema.prisma", "prisma/schema/schema.prisma")
_OUTPUT_IN_PACKAGES = re.compile(rf"{generators.BEFORE_AN_OUTPUT}node_modules/(?!\.bin|\.cache)")
_WRITES_A_FILE = re.compile(r"\b(writeFile|outputFile|copyFile|cp)(Sync)?\b|createWriteStream|> *[\w./]*node_modules/")
_DEEPEST_SCRIPT = 6


class _ScriptBuild(Build):
    """Runs shell lines as npm would, but without a package manager, which may be missing or may start to install."""

    def __init__(self, sources: Sources, package: Package, command: str, lines: str, made: Sequence[str]) -> None:
        super().__init__(package.root, command, made)
        self._sources = sources
        self._package = package
        self._lines = lines

    def run(self, job: Job, demand: Demand) -> Report | None:
        env = {
            "npm_package_name": self._package.name,
            "npm_package_version": str(self._package.fields.get("version", "")),
            "npm_package_json": str(job.copy / self.folder / "package.json"),
        }
        return self.outcome(start(job, self.folder, self._lines, env))

    def remedy_for(self, program: str) -> str:
        if program in ("npm", "pnpm", "yarn", "bun", "node") or not self._is_declared(program):
            return super().remedy_for(program)
        for folder in folders_above(joined(self.folder, "package.json")):
            for lock, command in _INSTALL_COMMANDS.items():
                if joined(folder, lock) in self._sources.paths:
                    return f"Install the project's packages (`{command}`)."
        return "Install the project's packages (`npm install`)."

    def _is_declared(self, program: str) -> bool:
        name = "typescript" if program == "tsc" else program
        folders = folders_above(joined(self.folder, "package.json"))
        manifests = " ".join(self._sources.text(joined(folder, "package.json")) for folder in folders)
        return re.search(rf'["/@]{re.escape(name)}[\w/-]*"\s*:\s*"[\^~\dc]', manifests) is not None


class _Generator(_ScriptBuild):
    """A package script that writes sources or data."""

    def is_needed(self, demand: Demand, later: Sequence[Build]) -> bool:
        return generators.is_used(self._sources, self.outputs, demand, later)


class _PackageGenerator(_ScriptBuild):
    """A step that writes into node_modules, where the copy would else borrow what it wrote for another tree."""

    # Behind an overlay, what it writes cannot be kept.
    is_reusable = False

    def is_needed(self, demand: Demand, later: Sequence[Build]) -> bool:
        if demand.suite.language not in ("javascript", "command"):
            return False
        if _PRISMA_GENERATES.search(self.command):
            # Its one input is known, and it is slow.
            return any(path.endswith(".prisma") for path in demand.changed)
        return inside(demand.suite.root, self.folder) or inside(self.folder, demand.suite.root)


class _Preparation(_ScriptBuild):
    """What a test script does before it starts its runner, without the steps that only check."""

    def is_needed(self, demand: Demand, later: Sequence[Build]) -> bool:
        suite = demand.suite
        return not demand.is_whole and suite.language == "javascript" and suite.root == self.folder


class _PackageBuild(_ScriptBuild):
    """Makes the outputs of `target`, with its own script or with that of a package around it."""

    def __init__(self, plan: "_Plan", target: Package, owner: Package, command: str, lines: str) -> None:
        super().__init__(plan.sources, owner, command, lines, plan.outputs[target.root])
        self._plan = plan
        self._target = target

    def prerequisites(self) -> Sequence[Build]:
        roots = [package.root for package in self._plan.workspace.dependencies_of(self._target)]
        return [self._plan.builds[root] for root in roots if root in self._plan.builds]

    def signs(self) -> Sequence[str]:
        signs = list(super().signs())
        if self._target.name:
            signs.append(rf"""(["']|node_modules/){re.escape(self._target.name)}["'/]""")
        programs = self._target.fields.get("bin")
        if isinstance(programs, dict):
            signs += [rf"\b{re.escape(name)}: (command )?not found" for name in programs]
        return signs

    def reads(self, path: str) -> bool:
        return inside(path, self.folder) or role_of(path) not in TEST_SIDE

    def run(self, job: Job, demand: Demand) -> Report | None:
        failure = super().run(job, demand)
        # A package manager does this when it links a program, and a compiler does not.
        for path in self._target.paths_in("bin"):
            program = job.copy / path
            if program.is_file() and program.resolve().is_relative_to(job.copy):
                program.chmod(0o755)
        return failure

    def may_be_needed(self, demand: Demand) -> bool:
        users = [user for output in self.outputs for user in self._sources.users_of(output)]
        return self._was_built and any(map(demand.covers, users))

    @property
    def _was_built(self) -> bool:
        return any(inside(path, output) for path in self._sources.ignored for output in self.outputs)

    def is_needed(self, demand: Demand, later: Sequence[Build]) -> bool:
        if demand.suite.language not in ("javascript", "command") or self._is_made_by_the_tests(demand):
            return False
        return self._is_loaded_by_path(demand) or self._is_loaded_by_name(demand)

    def _is_made_by_the_tests(self, demand: Demand) -> bool:
        package = self._plan.workspace.packages.get(demand.suite.root)
        if package is None or demand.suite.language != "javascript":
            return False
        lines = " && ".join(_preparing_steps(package))
        if package.root == self._target.root:
            own_steps = _leaf_steps(self.command, self._package.scripts)
            return _COMPILES.search(lines) is not None or all(step in lines for step in own_steps)
        return _BUILDS_SIBLINGS.search(lines) is not None

    def _is_loaded_by_path(self, demand: Demand) -> bool:
        arguments = [joined(demand.suite.root, word) for call in demand.suite.calls for word in call.args]
        for output in self.outputs:
            if any(inside(argument, output) for argument in arguments):
                return True
            for user in self._sources.users_of(output):
                if demand.covers(user) and user.endswith(SCRIPT_SUFFIXES) and self._is_tested(user):
                    return True
        return any(demand.covers(user) for user in self._importers_of_the_folder)

    def _is_tested(self, user: str) -> bool:
        """Return whether the tests may reach a file. Most never start a package's program."""
        if user not in self._target.paths_in("bin") and "/bin/" not in f"/{user}":
            return True
        stem = re.escape(posixpath.basename(user).partition(".")[0])
        naming_it = self._sources.matching(rf"""["'/.](bin|{stem})["'/.]""", _SCRIPT_FILES)
        return any(role_of(path) in TEST_SIDE for path in naming_it)

    @cached_property
    def _has_built_entry(self) -> bool:
        entries = self._target.paths_in("main", "module", "exports")
        code = [entry for entry in entries if not entry.endswith(".d.ts")]
        return not all(map(self._plan.workspace.has_source, code))

    @cached_property
    def _importers_of_the_folder(self) -> list[str]:
        """The files that load the package's `main` with a path such as `..`."""
        if not self._has_built_entry:
            return []
        importers = []
        for path in self._sources.matching(r"""(from|require\(|import\() *["']\.[./]*["']""", _SCRIPT_FILES):
            specifiers = re.findall(r"""(?:from|require\(|import\() *["'](\.[./]*)["']""", self._sources.text(path))
            if any(joined(posixpath.dirname(path), one) == self._target.root for one in specifiers):
                importers.append(path)
        return importers

    def _is_loaded_by_name(self, demand: Demand) -> bool:
        """Return whether the tests import the package by its name, or import one that depends on it."""
        # Where the user has never built it, or the runner maps its name, the tests most likely use its source.
        if not (self._was_built and self._has_built_entry) or self._is_aliased(demand):
            return False
        workspace = self._plan.workspace
        for package in workspace.packages.values():
            leads_here = package == self._target or self._target in workspace.dependencies_of(package)
            if leads_here and any(map(demand.covers, self._plan.importers_of(package))):
                return True
        return False

    def _is_aliased(self, demand: Demand) -> bool:
        scope = re.escape(self._target.name.partition("/")[0])
        for folder in folders_above(joined(demand.suite.root, "package.json")):
            for path in self._sources.files_in(folder):
                if not _MAY_DEFINE_ALIASES.fullmatch(posixpath.basename(path)):
                    continue
                text = self._sources.text(path)
                if path.endswith("package.json"):
                    text = json.dumps(self._plan.workspace.packages.get(folder, self._target).fields.get("jest"))
                if re.search(rf"(alias|moduleNameMapper)[\s\S]*{scope}|tsconfig-?paths", text, re.IGNORECASE):
                    return True
        return False


class _InstalledCopy(Build):
    """Fills an installed copy of one of the tree's packages from the tree. Yarn and pnpm make such for `file:`."""

    # Behind an overlay, the files that it removes leave no trace that could be kept.
    is_reusable = False

    def __init__(self, plan: "_Plan", user: Package, package: Package, place: str) -> None:
        source = shlex.quote(f"./{package.root}")
        target = shlex.quote(f"./{place}")
        entries = "-mindepth 1 -maxdepth 1 ! -name node_modules ! -name .git"
        command = (
            f"find {target} {entries} -exec rm -rf {{}} + && find {source} {entries} -exec cp -R {{}} {target} ';'"
        )
        super().__init__("", command, ())
        self._plan = plan
        self._user = user
        self._package = package

    @property
    def label(self) -> str:
        return f"a new copy of {self._package.name} in node_modules"

    def is_needed(self, demand: Demand, later: Sequence[Build]) -> bool:
        return demand.suite.language in ("javascript", "command") and demand.covers(
            joined(self._user.root, "package.json")
        )

    def prerequisites(self) -> Sequence[Build]:
        packages = [*self._plan.workspace.dependencies_of(self._package), self._package]
        return [self._plan.builds[package.root] for package in packages if package.root in self._plan.builds]


class _Plan:
    """`builds` and `outputs` are by the root of the package that they are for."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.workspace = Workspace(sources)
        self.outputs = {root: self.workspace.outputs_of(package) for root, package in self.workspace.packages.items()}
        self.builds: dict[str, Build] = {}
        for package in self.workspace.packages.values():
            build = self._build_of(package)
            if build is not None:
                self.builds[package.root] = build

    def _build_of(self, package: Package) -> Build | None:
        if not self.outputs[package.root]:
            return None
        script = _build_script(package)
        if script:
            return _PackageBuild(self, package, package, f"npm run {script}", _with_hooks(package, script))
        for owner in self.workspace.around(package.root):
            script = _build_script(owner)
            if script:
                return _PackageBuild(self, package, owner, f"npm run {script}", _with_hooks(owner, script))
        settings = self.sources.text(joined(package.root, "tsconfig.json"))
        if settings and not re.search(r'"noEmit"\s*:\s*true', settings):
            return _PackageBuild(self, package, package, "tsc -b", "tsc -b")
        return None

    def importers_of(self, package: Package) -> list[str]:
        """Return the files that import a package by its name."""
        if not package.name:
            return []
        name = re.sub(r"[^\w@/-]", ".", package.name)
        # The first part leaves out comments, in which a package's own name is common.
        pattern = rf"""^[^*/]*(from|import|require|require\.resolve)[ (]*["']{name}["'/]"""
        importers = self.sources.matching(pattern, _SCRIPT_FILES)
        return [path for path in importers if self.sources.may_be_tested(path)]


def package_builds(sources: Sources) -> list[Build]:
    """Return the builds of packages, then the renewal of their installed copies, then what test scripts prepare."""
    plan = _Plan(sources)
    builds = list(plan.builds.values())
    for user in plan.workspace.packages.values():
        for package, place in plan.workspace.copies_for(user):
            builds.append(_InstalledCopy(plan, user, package, place))
    for package in plan.workspace.packages.values():
        lines = " && ".join(_preparing_steps(package))
        if lines:
            # With no build script, these steps are all that can have made the outputs.
            made = [] if package.root in plan.builds else plan.outputs[package.root]
            builds.append(_Preparation(sources, package, lines, lines, made))
    return builds


def script_generators(sources: Sources, ignored: Sequence[str]) -> list[Build]:
    """Return a build for each package script that writes some of the `ignored` files."""
    builds: list[Build] = []
    left = list(ignored)
    for package in Workspace(sources).packages.values():
        commands = {name: " && ".join(_leaf_steps(line, package.scripts)) for name, line in package.scripts.items()}
        # The shortest script that writes a file does the least besides.
        for name in sorted(commands, key=lambda name: len(commands[name])):
            made = generators.made_by(sources, package.root, name, commands[name], left)
            if made:
                whole = generators.with_whole_folders(sources, made)
                builds.append(_Generator(sources, package, f"npm run {name}", _with_hooks(package, name), whole))
                left = [file for file in left if file not in made]
    return builds


def package_generators(sources: Sources) -> list[Build]:
    """Return a build for each step of a generating or installing script that writes into node_modules."""
    builds: list[Build] = []
    for package in Workspace(sources).packages.values():
        found = []
        for name, line in package.scripts.items():
            if name in ("postinstall", "prepare") or generators.is_named_as_generator(name):
                found += [
                    step for step in _leaf_steps(line, package.scripts) if _writes_a_package(sources, package, step)
                ]
        has_a_schema = any(joined(package.root, path) in sources.paths for path in _PRISMA_SCHEMAS)
        if has_a_schema and not any(map(_PRISMA_GENERATES.search, found)):
            # Prisma's client does this by itself when it is installed.
            found.append("prisma generate")
        for step in dict.fromkeys(found):
            builds.append(_PackageGenerator(sources, package, step, step, ()))
    return builds


def _writes_a_package(sources: Sources, package: Package, step: str) -> bool:
    if REACHES_OUT.search(step) or "--watch" in step:
        return False
    if _PRISMA_GENERATES.search(step) or _OUTPUT_IN_PACKAGES.search(step):
        return True
    scripts = [sources.text(joined(package.root, word)) for word in re.findall(r"[\w./-]+\.(?:[cm]?[jt]s|sh)\b", step)]
    for text in scripts:
        names_the_folder = re.search(r"""["'`/ ]node_modules["'`/]""", text)
        if names_the_folder and _WRITES_A_FILE.search(text) and not REACHES_OUT.search(text):
            return True
    return False


def _build_script(package: Package) -> str | None:
    for name in _BUILD_SCRIPTS:
        parts = list(_leaf_steps(package.scripts.get(name, ""), package.scripts))
        makes_something = not all(_ONLY_CHECKS.search(part) for part in parts)
        if makes_something and not any("--watch" in part or REACHES_OUT.search(part) for part in parts):
            return name
    return None


def _with_hooks(package: Package, script: str) -> str:
    """Return one shell line that runs a script between its `pre` and `post` scripts."""
    names = [name for name in (f"pre{script}", script, f"post{script}") if package.scripts.get(name, "").strip()]
    lines = [package.scripts[name] for name in names if not REACHES_OUT.search(package.scripts[name])]
    return " && ".join(f"( {line}\n)" for line in lines)


def _leaf_steps(line: str, scripts: dict[str, str], depth: int = 0) -> Iterator[str]:
    """Yield the parts of a shell line as they are written, with each `npm run NAME` replaced by that script's."""
    for written in _PART.findall(line):
        part = written.strip()
        calling = _RUNS_A_SCRIPT.fullmatch(part)
        if calling and calling[1] in scripts and depth < _DEEPEST_SCRIPT:
            for name in (f"pre{calling[1]}", calling[1], f"post{calling[1]}"):
                yield from _leaf_steps(scripts.get(name, ""), scripts, depth + 1)
        elif part:
            yield part


def _preparing_steps(package: Package) -> list[str]:
    """Return the steps of a test script that come before its runner, and that make something."""
    preparing: list[str] = []
    for part in _leaf_steps("npm run test", package.scripts):
        if any(call_in(step, parse_call) for step in steps(part, package.scripts)):
            return preparing
        if not (_ONLY_CHECKS.search(part) or REACHES_OUT.search(part) or part.startswith("echo ")):
            preparing.append(part)
    # With no runner in sight, any of them could be the tests.
    return []
