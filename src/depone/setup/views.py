"""The reports of `demo`, `doctor` and `init`, for a terminal."""

from depone.report.escape import terminal
from depone.report.text import BOLD, Style, assessment
from depone.setup.models import DemoReport, DoctorReport, SetupFile, SetupReport

_STATUS_WIDTH = 8


def demo(report: DemoReport, style: Style) -> str:
    parts = []
    for number, change in enumerate(report.changes, 1):
        title = style.paint(f"{number}. {change.title}", BOLD)
        parts.append(f"{title}\n\n{assessment(change.assessment, style)}")
    parts.append("Now run `depone check` in a repository of your own.\n")
    return "\n".join(parts)


def doctor(report: DoctorReport, style: Style) -> str:
    """Return a table with a row for each diagnosis, and its remedy below what was found."""
    name_width = max(len(check.name) for check in report.checks)
    indent = _STATUS_WIDTH + 2 + name_width + 2
    lines = []
    for check in report.checks:
        status = style.word(check.status, _STATUS_WIDTH)
        lines.append(f"{status}  {check.name.ljust(name_width)}  {style.hang(check.found, indent)}")
        if check.remedy:
            lines.append(" " * indent + style.hang(check.remedy, indent))
    return "\n".join(lines) + "\n"


def setup(report: SetupReport, style: Style) -> str:
    """Return what became of each file, with what is added to it, and then the next steps."""
    lines = []
    for file in report.files:
        lines += [style.paint(f"{file.path} {_outcome(file)}", BOLD), ""]
        if file.addition and file.state != "present" and not _is_skill(file):
            lines += [terminal(line) for line in file.addition.splitlines()]
            lines.append("")
    if report.next_steps:
        lines.append(style.paint("Next", BOLD))
    lines += [f"  - {style.hang(step, 4)}" for step in report.next_steps]
    return "\n".join(lines) + "\n"


def _outcome(file: SetupFile) -> str:
    """Return the words that follow a file's name."""
    if file.state == "present":
        return "has Depone already, and is unchanged"
    if file.state == "removed":
        return "no longer has the guard"
    if _is_skill(file):
        added = "the skill"
    elif file.path.endswith("/action.yml"):
        added = "Depone's action"
    elif file.addition:
        added = "this"
    else:
        added = "the guard"
    if file.state == "proposed":
        return f"would get {added}"
    return f"now has {added}"


def _is_skill(file: SetupFile) -> bool:
    return file.path.endswith(".md")
