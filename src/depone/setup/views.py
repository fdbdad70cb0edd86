"""The reports of `demo`, `doctor` and `init`, for a terminal."""

from depone.report.escape import terminal
from depone.report.text import BOLD, Style, assessment
from depone.setup.models import DemoReport, DoctorReport, SetupReport


def demo(report: DemoReport, style: Style) -> str:
    parts = [
        f"{style.paint(f'{number}. {change.title}', BOLD)}\n\n{assessment(change.assessment, style)}"
        for number, change in enumerate(report.changes, 1)
    ]
    return "\n".join([*parts, "Now run `depone check` in a repository of your own.\n"])


def doctor(report: DoctorReport, style: Style) -> str:
    names = max(len(check.name) for check in report.checks)
    lines = []
    for check in report.checks:
        lines.append(f"{style.word(check.status, 8)}  {check.name.ljust(names)}  {style.hang(check.found, names + 12)}")
        lines += [" " * (names + 12) + style.hang(check.remedy, names + 12)] if check.remedy else []
    return "\n".join(lines) + "\n"


def setup(report: SetupReport, style: Style) -> str:
    words = {"proposed": "would get this", "written": "now has this", "present": "has Depone already, and is unchanged"}
    words["removed"] = "no longer has the guard"
    lines = []
    for file in report.files:
        is_skill = file.path.endswith(".md")
        told = words[file.state].replace("this", "the skill" if is_skill else "this" if file.addition else "the guard")
        lines += [style.paint(f"{file.path} {told}", BOLD), ""]
        lines += (
            []
            if is_skill or file.state == "present" or not file.addition
            else [*map(terminal, file.addition.splitlines()), ""]
        )
    lines += [style.paint("Next", BOLD)] * bool(report.next_steps)
    return "\n".join([*lines, *(f"  - {style.hang(step, 4)}" for step in report.next_steps)]) + "\n"
