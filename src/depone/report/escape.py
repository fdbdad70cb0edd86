"""One escaper for each output format. Text from a repository stays text."""

import re
import unicodedata


def terminal(text: str) -> str:
    """Spells out control and invisible characters, which could move the cursor or reorder what is read."""
    if text.isprintable():
        return text
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in hidden else char for char in text.replace("\t", " ")
    )


def markdown(text: str) -> str:
    """Inline text that makes no markup, link, mention or table cell."""
    text = re.sub(r"[\\`*\[\]<>|#~&!$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", terminal(text))
    text = re.sub(r"^(\s*)([-+=])|^(\s*\d+)([.)])(?= |$)", lambda m: f"{m[1] or m[3] or ''}\\{m[2] or m[4]}", text)
    return text.replace("@", "@&#8203;")


def fenced(lines: list[str], language: str = "") -> list[str]:
    fence = "`" * max([3, *(len(run) + 1 for line in lines for run in re.findall(r"`+", line))])
    return [fence + language, *map(terminal, lines), fence]


def workflow_command(text: str, *, data: bool = False) -> str:
    """The message of a GitHub Actions command, or one of its properties."""
    text = terminal(text).replace("%", "%25").replace("##[", "## [")
    return text if data else text.replace(":", "%3A").replace(",", "%2C")
