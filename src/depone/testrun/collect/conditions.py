"""Finds out under which conditions the two sides of a change run, so that the rules can weigh a failure on both."""

import re
from collections.abc import Sequence

from depone.core.change import ChangedFile
from depone.core.runs import Conditions, Packages
from depone.languages.suites import Suite
from depone.testrun.collect.crossing import Trees
from depone.testrun.collect.supply import Supplier

_MIGRATION = re.compile(r"(^|/)(migrat\w*|alembic|changelog/\w+)(/|\.\w+$)|(^|/)schema\.(rb|prisma)$|\.sql$")
_MOST_NAMED = 5


def of_suite(supplier: Supplier, suite: Suite, trees: Trees, files: Sequence[ChangedFile]) -> Conditions:
    """Return the conditions of a suite's runs. With leave, this installs what each side needs."""
    # The change comes first, so that the base is held against it.
    new = supplier.supply(suite, trees.new_new).packages
    old = Packages()
    if new.failure is None:
        old = supplier.supply(suite, trees.old_old).packages

    migrations = [file.path for file in files if file.role != "docs" and _MIGRATION.search(file.path)]
    databases = supplier.shared_databases() if migrations else []
    return Conditions(
        old=old,
        new=new,
        migrations=tuple(migrations[:_MOST_NAMED]),
        databases=tuple(databases[:_MOST_NAMED]),
        is_sandboxed=supplier.is_sandboxed,
    )
