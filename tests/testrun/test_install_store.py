import pytest

from depone.core import limits
from depone.testrun.collect.install_store import InstallStore


def fill(store, key, install=lambda clone: clone.mkdir()):
    with store.leased(key) as entry:
        return store.fill(entry, install)


def test_old_installs_make_room_unless_a_check_uses_them(tmp_path):
    store = InstallStore(tmp_path)
    with store.leased("held") as entry:
        held = store.fill(entry, lambda clone: clone.mkdir())
        clones = [fill(store, f"key{number}") for number in range(limits.INSTALLS + 2)]
        assert held.exists()
    assert [clone.exists() for clone in clones] == [False, False] + [True] * limits.INSTALLS


def test_an_install_that_was_cut_short_is_made_again(tmp_path):
    def crash(clone):
        (clone / "half").mkdir(parents=True)
        raise KeyboardInterrupt

    store = InstallStore(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        fill(store, "key", crash)
    assert list(fill(store, "key").iterdir()) == []
    assert fill(store, "key", crash).exists()
