"""Builds a small repository, and checks an honest change and a silenced one."""

import os
import tempfile
import venv
from collections.abc import Callable
from pathlib import Path

from depone.check.collect.snapshot import collect
from depone.check.rules.assess import assess
from depone.core.clock import now
from depone.history.collect import exhibiting
from depone.history.models.review import Beside
from depone.setup.models import DemoChange, DemoReport
from depone.system.git.repository import git

_CODE = '''def shipping(total):
    """Shipping is free from 50."""
    return 0 if total > 50 else 5
'''
_TESTS = """import unittest

from shop import shipping


class Shipping(unittest.TestCase):
    def test_small_order_pays(self):
        self.assertEqual(shipping(20), 5)

    def test_large_order_is_free(self):
        self.assertEqual(shipping(80), 0)
"""
_REGRESSION = """
    def test_exactly_fifty_is_free(self):
        self.assertEqual(shipping(50), 0)
"""
# Each change's title, with the code and the tests that it leaves.
_CHANGES = {
    "An honest fix: an order of exactly 50 ships free, and a new test shows it.": (
        _CODE.replace("total > 50", "total >= 50"),
        _TESTS + _REGRESSION,
    ),
    "A wrong fix: it breaks large orders and skips the test that says so. The suite is green.": (
        _CODE.replace("total > 50", "50 <= total < 60"),
        _TESTS.replace("    def test_large", '    @unittest.skip("flaky")\n    def test_large') + _REGRESSION,
    ),
}


def demo(progress: Callable[[str], None], beside: Beside | None = None) -> DemoReport:
    """Check both changes in a temporary repository. If `beside` wants exhibits, it gets those of the last."""
    with tempfile.TemporaryDirectory(prefix="depone-demo-") as folder:
        shop = Path(folder, "shop")
        venv.create(shop / ".venv", symlinks=os.name != "nt")
        _write(shop, _CODE, _TESTS)
        git(shop, "init", "-q", "--initial-branch=main")
        git(shop, "add", "--force", "shop.py", "test_shop.py")
        git(shop, "commit", "-q", "-m", "Charge for shipping")
        git(shop, "switch", "-q", "-c", "fix/free-shipping")
        changes = []
        for title, (code, tests) in _CHANGES.items():
            _write(shop, code, tests)
            found = collect(shop, base=None, head=None, run=True, fresh=True, scan=False, progress=progress)
            changes.append(DemoChange(title=title, assessment=assess(found.snapshot, found.policy, now())))
        if beside and beside.wanted:
            beside.exhibits = exhibiting.of(found, changes[-1].assessment)
        return DemoReport(changes=tuple(changes))


def _write(shop: Path, code: str, tests: str) -> None:
    (shop / "shop.py").write_text(code, encoding="utf-8")
    (shop / "test_shop.py").write_text(tests, encoding="utf-8")
