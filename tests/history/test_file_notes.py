"""What a report says about a changed file that its lines would not show."""

from codecs import BOM_UTF8
from hashlib import sha1

import pytest

from depone.history.rules import file_notes
from depone.history.rules.file_notes import Version
from described_changes import changed


def version(data=b"a\n", mode="100644", size=None):
    return Version(mode, sha1(data).hexdigest(), size or len(data), data)


TEXT = version()
PROGRAM = version(mode="100755")
EMPTY = version(b"")
BINARY = Version("100644", "b" * 40, 2_000, b"\0")
LINK = version(b"a\n", "120000")
SAME = "Its content is the same."


@pytest.mark.parametrize(
    ("old", "new", "notes"),
    [
        (TEXT, version(b"b\n"), []),
        (None, TEXT, []),
        (PROGRAM, None, []),
        (PROGRAM, version(b"b\n", "100755"), []),
        (None, PROGRAM, ["It is executable."]),
        (TEXT, PROGRAM, ["It is now executable (mode 100644 → 100755).", SAME]),
        (PROGRAM, TEXT, ["It is no longer executable (mode 100755 → 100644).", SAME]),
        (None, EMPTY, ["Added: an empty file."]),
        (EMPTY, None, ["Deleted: an empty file."]),
        (None, BINARY, ["Added: a binary file of 2,000 bytes (bbbbbbbb)."]),
        (BINARY, None, ["Deleted: a binary file of 2,000 bytes (bbbbbbbb)."]),
        (BINARY, TEXT, ["It was a binary file of 2,000 bytes (bbbbbbbb), and is now a text file of 2 bytes."]),
        (None, Version("160000", "c" * 40), ["Added: a submodule at commit cccccccccccc."]),
        (version(b"ab"), version(b"ab", "120000"), ["It was a text file of 2 bytes, and is now a link to ab."]),
        (LINK, LINK, [SAME]),
    ],
)
def test_a_change_of_mode_or_of_kind_is_put_in_words(old, new, notes):
    assert file_notes.of(changed("a"), old, new) == notes


@pytest.mark.parametrize(
    ("old", "new", "notes"),
    [
        (TEXT, version(b"a\r\n"), ["Its line ends change from LF to CRLF."]),
        (version(b"a\r\n"), version(b"a\r\nb\n"), ["Its line ends change from CRLF to LF + CRLF."]),
        (TEXT, version(BOM_UTF8 + b"a\n"), ["A byte-order mark is added or removed."]),
        (TEXT, version(b"a"), ["The line break at its end is added or removed."]),
        (version(b"a"), TEXT, ["The line break at its end is added or removed."]),
        (TEXT, version(b"a\nb", size=9), []),
        (version(b"a\nb", size=9), TEXT, []),
        (TEXT, EMPTY, []),
        (EMPTY, TEXT, []),
    ],
)
def test_a_change_in_how_a_text_is_saved_is_put_in_words(old, new, notes):
    assert file_notes.of(changed("a"), old, new) == notes


def test_without_its_two_sides_a_file_is_described_by_its_kind():
    assert file_notes.of(changed("a"), None, None) == []
    renamed_link = changed("a", old_path="b", kind="link")
    assert file_notes.of(renamed_link, None, None) == ["Renamed from b.", "A symbolic link."]
