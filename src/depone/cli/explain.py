"""The `explain` command."""

from pathlib import Path

from depone.cli import showing
from depone.cli.console import Destination
from depone.cli.showing import Readable


def explain(rule: str | None = None, /, *, format: Readable = "text", output: Path | None = None) -> None:
    """Give a rule's reason, an example, and the ways to clear it.

    Parameters
    ----------
    rule
        An id from a report, such as tests.silenced. Without one, all rules are listed.
    """
    from depone.explain import rules, views

    destination = Destination(output)
    showing.judged(destination, rules.explain(rule), format, False, views.text, views.markdown)
