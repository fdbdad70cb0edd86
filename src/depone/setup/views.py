"""The reports of `demo`, `doctor` and `init`, for a terminal."""

from depone.report.escape import terminal
from depone.report.text import BOLD, Style, assessment
from depone.setup.models import DemoReport, DoctorReport, SetupFile, SetupReport

_STATUS_WIDTH = 8
_PARTS = {"server": "the MCP server", "hooks": "the hooks", "skill": "the skill"}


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
    """Return the clients that were found, what became of each file, and then the next steps."""
    lines = []
    if report.found:
        found = ", ".join(f"{one.client} ({one.sign})" for one in report.found)
        lines += [f"Found {style.hang(found, 6)}.", ""]
    for file in report.files:
        if report.found and file.part and file.part != "policy":
            # With three parts for each client, their texts would hide the list.
            lines.append(f"  {file.path} {_outcome(file, added=_PARTS[file.part])}")
            continue
        lines += [style.paint(f"{file.path} {_outcome(file)}", BOLD), ""]
        if file.addition and file.state != "present" and file.part != "skill":
            lines += [terminal(line) for line in file.addition.splitlines()]
            lines.append("")
    if lines and lines[-1]:
        lines.append("")
    if report.next_steps:
        lines.append(style.paint("Next", BOLD))
    lines += [f"  - {style.hang(step, 4)}" for step in report.next_steps]
    return "\n".join(lines) + "\n"


def _outcome(file: SetupFile, added: str = "") -> str:
    """Return the words that follow a file's name. `added` is what to call Depone's part of it."""
    if file.state == "removed":
        return "no longer has the guard"
    if file.state == "present":
        if file.part == "policy":
            return "has each section that would be imported, and is unchanged"
        if file.part:
            return f"has {_PARTS[file.part]} already"
        return "is there already, and is unchanged"
    added = added or _name_of_addition(file)
    if file.state == "proposed":
        return f"would get {added}"
    return f"now has {added}"


def _name_of_addition(file: SetupFile) -> str:
    if file.part == "skill":
        return "the skill"
    if file.path.endswith("/action.yml"):
        return "Depone's action"
    if file.addition:
        return "this"
    return "the guard"
