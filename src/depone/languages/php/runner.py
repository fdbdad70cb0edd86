"""PHPUnit, observed through a script that PHP runs before any other, and that asks it for a JUnit report."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from depone.core.runs import Case, Problem
from depone.languages.command import junit
from depone.languages.job import Job, Report, Toolchain, last_words, load_failure, program_on_path, read_report
from depone.languages.observing_runner import ObservingRunner, line_matching, read_xml, rewrite, unavailable
from depone.languages.php import composer
from depone.languages.php.suites import CONFIGURATIONS
from depone.languages.suites import Suite
from depone.system.process import Finished

_PREPENDED = Path(__file__).parent / "probes/depone_prepend.php"
_STOPS_EARLY = re.compile(r"""\sstopOn[A-Z]\w*\s*=\s*["']true["']""")
_DOES_NOT_COMPILE = re.compile(r"(Fatal|Parse) error: (?! *(Allowed memory|Maximum execution))|ParseError")
_DATA_SET = re.compile(r" with data set (.*)", re.S)


class PhpRunner(ObservingRunner):
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        tools = program_on_path("php", "--version", suite, env)
        if isinstance(tools, Problem):
            return tools
        folders = [checkout / suite.root for checkout in checkouts]
        problem = _missing_tool(suite, folders, env.get("PATH"))
        if problem:
            return problem
        version = tools.fingerprint.partition(" (")[0]
        return Toolchain(tools.program, f"{tools.program} ({version})", tools.fingerprint, suite.calls)

    def run(self, job: Job) -> Report:
        manifest = read_report(job.folder / "composer.json")
        # A link in vendor/bin may be seen by the command alone, so the shell looks for it.
        programs = shlex.quote(str(job.folder / _vendor_folder(manifest) / "bin"))
        command = f'PATH={programs}:"$PATH" phpunit {shlex.join(job.args())}'
        return self.report(job, self.start(job, _with_own_autoloader(job, command)))

    def script_for(self, job: Job) -> str:
        return _with_own_autoloader(job, job.suite.script)

    def observe(self, job: Job) -> dict[str, str]:
        folder = _reports_folder(job)
        folder.mkdir(exist_ok=True)
        (folder / "depone.ini").write_text(f"auto_prepend_file='{_PREPENDED}'\n", encoding="utf-8")
        for name in CONFIGURATIONS:
            text = read_report(job.folder / name)
            if _STOPS_EARLY.search(text):
                # No option turns these off again.
                rewrite(job.folder / name, _STOPS_EARLY.sub("", text))
        # An empty entry stands for PHP's own folder of settings.
        scanned = os.pathsep.join([job.env.get("PHP_INI_SCAN_DIR", ""), str(folder)])
        return {
            "PHP_INI_SCAN_DIR": scanned,
            "DEPONE_PHP_REPORTS": str(folder),
            "DEPONE_PHP_SKIPS_CHECKERS": str(int(job.skips_checkers)),
        }

    def observed(self, job: Job, finished: Finished) -> list[Report]:
        marks = sorted(_reports_folder(job).glob("*.started"))
        return [_report(job, finished, mark.with_suffix("")) for mark in marks]


def _reports_folder(job: Job) -> Path:
    return job.out / "php"


def _with_own_autoloader(job: Job, command: str) -> str:
    """Return a command that first maps the copy's classes. The map that was made in the work tree fits neither side."""
    if not (job.folder / "composer.json").is_file() or shutil.which("composer", path=job.env.get("PATH")) is None:
        return command
    return f"composer dump-autoload --dev --quiet --no-scripts --no-interaction || exit\n{command}"


def _vendor_folder(manifest: str) -> str:
    return str(composer.section(manifest, "config").get("vendor-dir", "vendor"))


def _missing_tool(suite: Suite, folders: Sequence[Path], path: str | None) -> Problem | None:
    """Return what is missing of Composer, the package's dependencies and PHPUnit."""
    manifest = read_report(folders[0] / "composer.json")
    vendors = [folder / _vendor_folder(manifest) for folder in folders]
    install = "Run `composer install`" + (f" in {suite.root}." if suite.root else ".")
    if suite.script.startswith("composer ") and shutil.which("composer", path=path) is None:
        return unavailable("`composer` is not on PATH.", "Install Composer, or add it to PATH.")
    if any((vendor / "bin/phpunit").exists() for vendor in vendors):
        return None

    is_installed = any((vendor / "composer/installed.json").is_file() for vendor in vendors)
    # A name without a vendor stands for PHP itself, or for one of its extensions.
    packages = [name for name in composer.section(manifest, "require") if "/" in name]
    if packages and not is_installed:
        return unavailable(f"{packages[0]} is not installed.", install)
    if shutil.which("phpunit", path=path) or (is_installed and suite.script):
        return None
    if "phpunit/phpunit" in composer.section(manifest, "require-dev"):
        return unavailable("PHPUnit is not installed.", install)
    return unavailable("`phpunit` is not on PATH.", "Install PHPUnit, or add it to PATH.")


def _report(job: Job, finished: Finished, path: Path) -> Report:
    """Return the report of one PHPUnit process. It creates the file once the tests are loaded, and fills it last."""
    root = read_xml(path)
    if root is not None:
        return Report(finished, _cases(job, root))
    error = line_matching(_DOES_NOT_COMPILE, finished.output)
    if error:
        return Report(finished, [load_failure(error)])
    if not path.exists() and finished.code not in (0, None):
        return Report(finished, [load_failure(last_words(finished.output))])
    return Report(finished, complete=False)


def _cases(job: Job, root: Element) -> list[Case]:
    cases = []
    pending = [(root, "")]
    while pending:
        element, class_file = pending.pop()
        if element.tag == "testcase":
            cases.append(_case(job, element, class_file))
            continue
        # An inherited test names the file of its method, and the suite around it that of its class.
        class_file = element.get("file") or class_file
        pending.extend((child, class_file) for child in element)
    return cases


def _case(job: Job, element: Element, class_file: str) -> Case:
    path = class_file or element.get("file", "")
    file = job.relative(path.partition("::")[0]) if path else "(report)"
    class_name = element.get("class", "").rpartition("\\")[2]
    name = _DATA_SET.sub(r"[\1]", element.get("name", ""))
    case = junit.case_of(element, file, f"{class_name}::{name}".removeprefix("::"))

    error = element.find("error")
    if error is not None and "Risky" in error.get("type", ""):
        # PHPUnit 9 writes a test without assertions as an error, and lets it pass.
        return case.model_copy(update={"outcome": "passed"})
    # The first line repeats the name of the test, and the stack follows an empty one.
    message = case.message.partition("\n")[2].partition("\n\n")[0] or case.message
    if message.startswith("ParseError"):
        return case.model_copy(update={"message": message, "cause": "load"})
    return case.model_copy(update={"message": message})


RUNNER = PhpRunner()
