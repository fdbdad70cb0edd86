"""The tutorial's commands, run as they are written, give the output that it shows."""

import re
import subprocess
from pathlib import Path

TUTORIAL = Path(__file__).parent.parent / "docs/tutorial.md"
END_OF_STEP = "=== end of step ==="


def steps():
    """Each block of commands, with the block of output that follows it, if one does."""
    return re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", TUTORIAL.read_text(), re.S)


def as_pattern(shown):
    """An ellipsis stands for any text, also over several lines."""
    pieces = re.split(r"\s*…\s*", shown.strip())
    return ".*".join(map(re.escape, pieces))


def test_the_tutorial_shows_real_output(home, tmp_path, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@localhost")
    script = "exec 2>&1\n" + "".join(f"{commands}echo '{END_OF_STEP}'\n" for commands, _ in steps())
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout

    outputs = done.stdout.split(END_OF_STEP)[:-1]
    assert len(outputs) > 4
    for (commands, shown), output in zip(steps(), outputs, strict=True):
        assert re.search(as_pattern(shown), output, re.S), f"{commands}\n{output}"
