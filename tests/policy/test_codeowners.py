import pytest
from hypothesis import given
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from depone.policy.codeowners import Codeowners


@pytest.mark.parametrize(
    ("text", "path", "owners"),
    [
        ("docs/gen/build.py @a\ndocs/* @b", "docs/gen/build.py", ("@a",)),
        ("docs/ @w # two words", "x/docs/a/b.md", ("@w",)),
        ("/docs/ @w", "x/docs/a.md", ()),
        ("* @all\n/free", "free/a", ()),
        ("**/logs @o/t a@b.cn", "a/logs/x/y", ("@o/t", "a@b.cn")),
        ("src/**/logs @a", "src/x/y/logs/z", ("@a",)),
        ("src/**/logs @a", "src/logs/z", ("@a",)),
        ("src/a**/logs @a", "src/ax/y/logs/z", ()),
        ("my\\ file.md @a", "my file.md", ("@a",)),
        ("* @all\npages/[org]/x.tsx @u", "pages/[org]/x.tsx", ("@all",)),
        ("Docs/ @a", "docs/a", ()),
        ("* @a\rb @b", "b", ("@b",)),
    ],
)
def test_owners(text, path, owners):
    assert Codeowners(text).owners(path) == owners


def test_invalid_lines_are_reported():
    assert [line for line, _ in Codeowners("# ok\n!a @b\n\nb nobody\nc @c").invalid] == [2, 4]


@given(
    st.booleans(),
    st.lists(st.sampled_from(["a", "b", "*.py", "a*"]), min_size=1, max_size=3),
    st.booleans(),
    st.lists(st.sampled_from(["a", "b", "ab", "x.py"]), min_size=1, max_size=4),
)
def test_agrees_with_gitignore_where_github_does(rooted, segments, folder, parts):
    pattern, path = "/" * rooted + "/".join(segments) + "/" * folder, "/".join(parts)
    assert bool(Codeowners(f"{pattern} @a").owners(path)) == GitIgnoreSpec.from_lines([pattern]).match_file(path)
