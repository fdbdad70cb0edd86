"""Compiles the gettext catalogues, and prints an empty entry for each text that one of them lacks.

Add those entries to the .po file, translate them, and run this again. Compiling needs gettext's `msgfmt`.
"""

import ast
import gettext
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from depone.core.choices import Risk, WorkType
from depone.core.conclude import SUMMARIES
from depone.core.evidence import Severity
from depone.governance.rules.catalogue import RULES
from depone.report import explanations, phrases

SOURCE = Path(__file__).parent.parent / "src/depone"
CATALOGUES = sorted(SOURCE.glob("report/locale/*/LC_MESSAGES/depone.po"))
MARKERS = ("_", "later", "counted")
IN_TEMPLATE = re.compile(r"""\b(?:_|counted)\("([^"]+)\"""")


def in_code() -> Iterator[str]:
    """Yield each text that is given to `_`, `later` or `counted`, in Python or in a page's template."""
    for file in sorted(SOURCE.rglob("*.py")):
        code = file.read_text(encoding="utf-8")
        if "depone.report.translation" not in code:
            continue
        for node in ast.walk(ast.parse(code)):
            is_marked = isinstance(node, ast.Call) and getattr(node.func, "id", "") in MARKERS
            if is_marked and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value
    for file in sorted(SOURCE.rglob("*.html")):
        yield from IN_TEMPLATE.findall(file.read_text(encoding="utf-8"))


def wanted() -> list[str]:
    """Return every text that a catalogue has to hold."""
    texts = [*in_code(), *SUMMARIES.values(), *get_args(Severity), *get_args(Risk), *get_args(WorkType)]
    texts += [*phrases.FIXED, *phrases.PATTERNS]
    for rule in RULES:
        texts += [rule.meaning, rule.remedy]
    for explanation in explanations.by_rule().values():
        texts += [explanation.title, explanation.why, *explanation.ways]
    for file in sorted(SOURCE.glob("tasks/templates/*.md")):
        texts += file.read_text(encoding="utf-8").splitlines()
    return [text for text in dict.fromkeys(texts) if text]


def missing(catalogue: Path) -> list[str]:
    """Return the wanted texts that the compiled form of a catalogue lacks."""
    with catalogue.with_suffix(".mo").open("rb") as stream:
        translations = gettext.GNUTranslations(stream)
    return [text for text in wanted() if translations.gettext(text) == text]


def compiled(catalogue: Path) -> bytes:
    command = ["msgfmt", "--check-format", "--no-hash", "--endianness=little", "--output-file=-", catalogue]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def main() -> None:
    for catalogue in CATALOGUES:
        catalogue.with_suffix(".mo").write_bytes(compiled(catalogue))
        texts = missing(catalogue)
        for text in texts:
            print(f'msgid {json.dumps(text, ensure_ascii=False)}\nmsgstr ""\n')
        if texts:
            sys.exit(f"Add these {len(texts)} entries to {catalogue}.")


if __name__ == "__main__":
    main()
