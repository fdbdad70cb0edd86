"""Which commands never end or flood the agent, and what is offered in their place. No command is run."""

import pytest

from depone.guard.effects import ENDLESS, RUN
from depone.guard.shell import script
from plain_workspace import described, work_tree, write_files


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = work_tree(tmp_path_factory.mktemp("bounds"))
    write_files(root.parent, {"full.log": "x" * 256 * 1024, "big.log": "x" * (256 * 1024 + 1), "many/0": ""})
    for number in range(1, 700):
        (root.parent / f"many/{number}").hardlink_to(root.parent / "many/0")
    return root


def hazards(line, root):
    return [effect for effect in script.of_line(line, str(root), wants_bounds=True) if effect.kind == RUN]


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("tail -n 5 -f a", "tail -n 200 a"),
        ("tail -F logs/$NAME", "tail -n 200 'logs/…'"),
        ("journalctl -fu web", "journalctl -n 200 -u web"),
        ("journalctl -f -n 5 -u fifo", "journalctl -n 5 -u fifo"),
        ("docker logs -f --tail 5 web", "docker logs --tail 5 web"),
        ("docker compose -f a.yml logs --follow --tail=5", "docker compose -f a.yml logs --tail=5"),
        ("kubectl logs -f --since=1h -n shop web", "kubectl logs --tail 200 --since=1h -n shop web"),
        ("kubectl get pods -w", "kubectl get pods"),
        ("docker compose up", "docker compose up --detach"),
        ("docker-compose up web", "docker-compose up web --detach"),
        ("docker stats", "docker stats --no-stream"),
        ("docker stats web", "docker stats web --no-stream"),
        ("journalctl -fxe", "journalctl -n 200 -xe"),
        ("watch -n 1 ls -l", "ls -l"),
        ("ping localhost", "ping -c 4 localhost"),
        ("ping -n localhost", "ping -c 4 -n localhost"),
        ("top", "ps aux | head -n 200"),
        ("npx jest --watch src", "npx jest src"),
        ("sudo env A=1 tail -f a", "sudo env A=1 tail -n 200 a"),
        ("tail -f a | head", "tail -n 200 a"),
        ("timeout 1 true; true & tail -f a", "tail -n 200 a"),
        ("while true; do date; done", "for attempt in $(seq 30); do …; done"),
    ],
)
def test_a_command_that_never_ends_is_offered_a_form_that_does(root, line, offered):
    assert described(hazards(line, root)[:1], root) == f"endless {offered}"


@pytest.mark.parametrize(
    "line",
    ["npm run dev", "yarn serve", "vite", "flask run", "uv run python -m http.server", "python manage.py runserver"],
)
def test_a_server_is_offered_the_background(root, line):
    (effect,) = hazards(line, root)
    assert (effect.hazard, effect.target) == (ENDLESS, line)
    assert effect.detail.removeprefix("timeout 60 ") == f"{line} > /tmp/output.log 2>&1 &"


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("docker logs web", "docker logs --tail 200 web"),
        ("docker compose -f a.yml logs", "docker compose -f a.yml logs --tail 200"),
        ("kubectl logs -n shop web", "kubectl logs --tail 200 -n shop web"),
        ("journalctl -u web", "journalctl -n 200 -u web"),
        ("cat a ../big.log", "head -c 20000 ../big.log"),
        ("cat /dev/urandom", "head -c 1000 /dev/urandom"),
        ("find /", "find / -maxdepth 3 | head -n 200"),
        ("find -L /usr -name x", "find /usr -maxdepth 3 -name x | head -n 200"),
        ("find ../many ../many ../many -type f", "find ../many ../many ../many -type f | head -n 200"),
        ("ls -R /", "ls -R / | head -n 200"),
        ("ls -RL /", "ls -RL / | head -n 200"),
        ("tree $OTHER /usr", "tree '…' /usr | head -n 200"),
        ("du -L /", "du -L / | head -n 200"),
        ("cd / && tree -s", "tree -s | head -n 200"),
        ("grep -r word /", "grep -r word / | head -n 200"),
        ("grep -r -e word /", "grep -r -e word / | head -n 200"),
        ("rg --files /", "rg --files / | head -n 200"),
        ("rg . src", "rg . src | head -n 200"),
        ("yes", "yes | head -n 200"),
        ("yes | sort | sed s/y/n/", "yes | head -n 200"),
        ("head a | yes", "yes | head -n 200"),
        ("yes 2> log >&2", "yes | head -n 200"),
        ("timeout 1 yes", "timeout 1 yes | head -n 200"),
        ("true > log; yes", "yes | head -n 200"),
    ],
)
def test_a_command_that_floods_is_offered_a_shorter_form(root, line, offered):
    assert described(hazards(line, root), root) == f"flood {offered}"


@pytest.mark.parametrize(
    ("line", "hazard"),
    [
        ("git log --oneline", "long-log git log --oneline -n 20"),
        ("git -c color.ui=never diff", "long-diff git -c color.ui=never diff --stat"),
        ("git diff HEAD", "long-diff git diff HEAD --stat"),
    ],
)
def test_a_log_or_diff_that_nothing_narrows_may_be_long(root, line, hazard):
    assert described(hazards(line, root), root) == hazard


@pytest.mark.parametrize(
    "line",
    [
        "tail a; tail -f --pid=1 a; rm -f a",
        "journalctl -n 5; journalctl --since today",
        "docker logs --tail 5 web; docker logs -n 5 web; docker logs --follow=false --since 1h web",
        "docker ps; docker rm -f web; rm -f logs",
        "kubectl get pods; kubectl rollout status -w web; tool get -w",
        "docker compose up -d; docker compose build; docker run up; tool compose up",
        "docker stats --no-stream; ping -c 1 localhost; ping -n 2 localhost; ping -nc 2 localhost; top -n 1",
        "jest; tool --watch; uvicorn --help",
        "npm run build; vite build; flask routes; python manage.py migrate; grep runserver a",
        "while true; do break; done; while read line; do date; done",
        "while true; do date; done &",
        "timeout 5 npm run dev; gtimeout 5 tail -f a",
        "npm run dev & (tail -f a) &",
        "yes > log; yes &> log; yes | sort | head; yes | sed -n 1p; X=$(yes)",
        "cat ../full.log missing $OTHER src",
        "find; find src; find / -maxdepth 1; find ../many ../many",
        "find ../many ../many ../many -name x; find ../many ../many ../many -exec true {} +",
        "ls /; ls -R src; tree -L 2 /; du -s /; tree $OTHER",
        "grep word /; grep -rq word /; grep -r / src; rg; rg word; rg -l . src; rg . a",
        "git; git status; git log -5; git log -n 5; git log src; git -C src log",
        "git diff --stat; git diff a",
    ],
)
def test_a_command_that_is_short_or_that_the_line_bounds_passes(root, line):
    assert hazards(line, root) == []


def test_without_a_task_nothing_needs_a_bound(root):
    effects = script.of_line("while true; do yes; done", str(root))
    assert [effect for effect in effects if effect.kind == RUN] == []
