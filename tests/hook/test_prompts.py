import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.hook import prompts, transcripts
from support import noise


@pytest.mark.parametrize(
    ("prompt", "names"),
    [
        ("Fix test_half.", ["test_half"]),
        ("Why is test_half so slow?", ["test_half"]),
        ("FAILED tests/test_a.py::TestA::test_b[1] - assert 1 == 2", ["tests/test_a.py::TestA::test_b"]),
        ("请修复test_half，然后运行TestParse/empty。", ["test_half", "TestParse/empty"]),
        ("Make `tests/test_a.py` and src/a.spec.ts pass", ["tests/test_a.py", "src/a.spec.ts"]),
        (
            'The test "adds two numbers" fails, and so does parses_empty_input',
            ["adds two numbers", "parses_empty_input"],
        ),
        ("Add a case to tests/test_a.py for parse_args", []),
        ("Fix test_a but ignore test_b. Don't worry about the failing test_c", ["test_a"]),
        ("Do not skip or delete test_a", ["test_a"]),
        ("Remove the cache and fix test_a", ["test_a"]),
        ("Delete the broken test_a", []),
        ("不要跳过test_a，忽略test_b", ["test_a"]),
        ("What's the latest contest?", []),
    ],
)
def test_the_tests_that_a_prompt_asks_for_are_found(prompt, names):
    assert prompts.test_names(prompt) == names


def test_a_key_in_a_prompt_is_not_kept():
    keys = [f"ghp_{noise(36)}", f"sk_test_{noise(24)}", noise(20)]
    assert prompts.test_names(" ".join(f'Fix the test with "{key}" or {key}.' for key in keys)) == []


@given(st.lists(st.sampled_from(["test_a", "::", " ", '"', "`", "'", "fix", "skip", ". ", "修", "/", "a.py"])))
def test_each_name_is_a_part_of_the_prompt(parts):
    prompt = "".join(parts)
    assert all(name in prompt for name in prompts.test_names(prompt))


def test_the_last_prompt_is_found_in_a_transcript(tmp_path):
    contents = ["Explain it", [{"text": "Fix test_a"}], [{"type": "tool_result"}], "Feedback:\nDepone: blocked."]
    entries = [{"type": "user", "message": {"role": "user", "content": content}} for content in contents]
    entries += [{"message": {"role": "assistant", "content": "Done"}}, [1]]
    (file := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, entries)) + '\n{"half')
    assert [transcripts.last_prompt(str(path)) for path in (file, tmp_path)] == ["Fix test_a", ""]
