import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.core.errors import DeponeError
from depone.github import host
from depone.github.client import segment
from depone.github.host import Host
from depone.github.patch import Patch

LINES = st.lists(st.sampled_from(["a", "b", "", "+x", "-y", "@@ -1 +1 @@", "\\ z", "界"]), max_size=25)
PUBLIC = Host.of({})


@given(LINES, LINES, st.integers(0, 3))
def test_a_patch_undoes_to_the_old_file_and_places_each_added_line(old, new, context):
    rows = list(difflib.unified_diff(old, new, n=context, lineterm=""))[2:]
    patch = Patch.parse("\n".join(rows))
    assert patch.whole == bool(rows)
    if rows:
        assert patch.undo("".join(f"{line}\n" for line in new)) == "".join(f"{line}\n" for line in old)
        assert all(new[number - 1] == line for number, line in patch.added())
        assert not Patch.parse("\n".join(rows[:-1])).whole


@given(st.text(max_size=200))
def test_any_text_is_a_patch_or_not_whole(text):
    patch = Patch.parse(text)
    assert not patch.whole or text.startswith(("@@", "\\"))


@given(st.text(alphabet="./?#%a ", min_size=1, max_size=6))
def test_a_segment_stays_one_segment(text):
    assert not set(segment(text)) & set("/?# ")
    assert segment(text).lower().replace("%2e", ".").strip(".")


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({}, ("github.com", "https://api.github.com", "https://api.github.com/graphql")),
        ({"GH_HOST": "Git.Corp"}, ("git.corp", "https://git.corp/api/v3", "https://git.corp/api/graphql")),
        ({"GH_HOST": "a.ghe.com"}, ("a.ghe.com", "https://api.a.ghe.com", "https://api.a.ghe.com/graphql")),
        (
            {"GITHUB_API_URL": "https://g.corp/api/v3/", "GITHUB_GRAPHQL_URL": "https://g.corp/q", "GH_HOST": "x"},
            ("g.corp", "https://g.corp/api/v3", "https://g.corp/q"),
        ),
    ],
)
def test_which_github_is_meant(env, expected):
    assert Host.of(env) == Host(*expected)


@pytest.mark.parametrize(
    "env",
    [
        {"GITHUB_API_URL": "http://git.corp/api/v3"},
        {"GITHUB_API_URL": "https://user:word@git.corp"},
        {"GITHUB_API_URL": "https://[broken"},
        {"GITHUB_GRAPHQL_URL": "https://elsewhere.example/graphql"},
    ],
)
def test_an_address_that_would_expose_the_token_is_refused(env):
    with pytest.raises(DeponeError):
        Host.of(env)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://x:y@github.com/a/b.js.git", "a/b.js"),
        ("git@github.com-work:a/b.git", "a/b"),
        ("git@github.com:123/b", "123/b"),
        ("ssh://git@ssh.github.com:443/a/b/", "a/b"),
        ("https://gitlab.com/a/b", None),
        ("https://github.com.evil.example/a/b", None),
        ("/srv/a/b", None),
    ],
)
def test_a_remote_counts_only_on_this_github(url, name):
    assert host.from_remote(url, PUBLIC) == name


@pytest.mark.parametrize(
    "text", ["7", " #7 ", "＃７", "a/b#7", "github.com/a/b/pull/7", "https://www.GitHub.com/a/b/pull/7?w=1"]
)
def test_ways_to_name_a_pull_request(text):
    assert host.target(text, "pull", PUBLIC) == ("a/b" if "a/b" in text else None, 7)


@pytest.mark.parametrize(
    "text",
    ["0", "-1", "seven", "a/..#7", "https://github.com/a/b/issues/7", "https://github.com@evil.example/a/b/pull/7"],
)
def test_what_names_no_pull_request_here_is_refused(text):
    with pytest.raises(DeponeError):
        host.target(text, "pull", PUBLIC)
