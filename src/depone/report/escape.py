"""One escaper for each output format. Text from a repository stays text."""

import re
import unicodedata

from depone.core.text import INVISIBLE_CATEGORIES

# Markup characters, an underscore at the edge of a word, and what makes a link of `://` or `www.`.
_INLINE_MARKUP = r"[\\`*\[\]<>|#~&!$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
# At the start of a line, these would begin a list or underline a heading.
_LEADING_SIGN = r"^(\s*)([-+=])"
_LEADING_NUMBER = r"^(\s*\d+)([.)])(?= |$)"


def terminal(text: str) -> str:
    """Spell out control and invisible characters, which could move the cursor or reorder what is read."""
    if text.isprintable():
        return text
    return "".join(_visible(char) for char in text.replace("\t", " "))


def _visible(char: str) -> str:
    if unicodedata.category(char) in INVISIBLE_CATEGORIES:
        return ascii(char)[1:-1]  # Python's escape for it, without the quotes.
    return char


def markdown(text: str) -> str:
    """Return inline text that makes no markup, link, mention or table cell."""
    text = terminal(text)
    text = re.sub(_INLINE_MARKUP, r"\\\g<0>", text)
    text = re.sub(_LEADING_SIGN, r"\1\\\2", text)
    text = re.sub(_LEADING_NUMBER, r"\1\\\2", text)
    # A backslash does not stop a mention on GitHub, but a zero-width space does.
    return text.replace("@", "@&#8203;")


def cut_short(escaped: str, most: int) -> str:
    """Return the first `most` characters of escaped Markdown, and words that say that it was cut."""
    # The cut may have parted a backslash from the character that it escapes.
    return escaped[:most].rstrip("\\") + " … (cut short)"


def fenced(lines: list[str], language: str = "") -> list[str]:
    """Return lines as a Markdown code block, whose fence is longer than any run of backticks in them."""
    length = 3
    for backticks in re.findall(r"`+", "\n".join(lines)):
        length = max(length, len(backticks) + 1)
    fence = "`" * length
    block = [fence + language]
    block.extend(terminal(line) for line in lines)
    block.append(fence)
    return block


def workflow_command(text: str, *, data: bool = False) -> str:
    """Return text that is safe as a property of a GitHub Actions command or, with `data`, as its message."""
    text = terminal(text).replace("%", "%25")
    # The runner also obeys the older form `##[command]`, anywhere in a line.
    text = text.replace("##[", "## [")
    if data:
        return text
    return text.replace(":", "%3A").replace(",", "%2C")
