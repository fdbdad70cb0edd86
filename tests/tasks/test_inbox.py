import json
import random
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta

from depone.core.clock import stamp
from depone.ledger import audit, store
from depone.tasks.collect.inbox import Inbox


def test_eight_processes_never_get_the_same_item(project):
    inbox = Inbox(project.root / ".git/depone")
    for id in "abcdefa":
        inbox.add(id, "Work")
    command = [sys.executable, "-m", "depone", "inbox", "claim", "--format", "json"]
    claims = [subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE) for _ in range(8)]
    items = [json.loads(claim.communicate()[0])["item"] for claim in claims]
    assert Counter(item and item["id"] for item in items) == Counter([*"abcdef", None, None])
    assert len(list(store.entries(project.root / ".git/depone", "heartbeat"))) == 2
    assert [project.cli("inbox", "done", "a").returncode for _ in range(2)] == [0, 1]


def test_a_week_of_hourly_wake_ups_with_crashes_completes_each_item_once(tmp_path):
    chance, hour, sleepers, completed = random.Random(1), 0, [], Counter()
    inbox = Inbox(tmp_path, lambda: stamp(datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=hour)))
    for hour in range(168):
        if hour < 100:
            inbox.add(str(hour // 3), "Work")
        item, fate = inbox.claim(1800).item, chance.choice(["crash", "stall", "release", "done", "done"])
        while sleepers:  # It wakes after its lease has run out, and perhaps while another holds the item.
            late = sleepers.pop()
            assert not inbox.end(late.id, late.token, "done").ok
        if item and fate == "stall":
            sleepers.append(item)
        elif item and fate != "crash":
            assert inbox.end(item.id, item.token, "done" if fate == "done" else "pending").ok
            completed[item.id] += fate == "done"
    assert (completed, audit.verify(tmp_path).ok) == (Counter(map(str, range(34))), True)
