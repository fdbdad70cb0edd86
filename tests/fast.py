"""`pytest --fast`: runs only the tests that start no process.

No list or mark chooses them, so the choice cannot go stale. Python announces each attempt to start a process, and the
test that makes one is skipped right there.
"""

import sys

import pytest

PROCESS_EVENTS = {"subprocess.Popen", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.system"}
REASON = "it starts a process; `make test` runs it"


class WithoutProcesses:
    def __init__(self):
        self.is_in_test = False
        self.was_refused = False
        sys.addaudithook(self.refuse_process)

    def refuse_process(self, event, _arguments):
        if event in PROCESS_EVENTS and self.is_in_test:
            self.was_refused = True
            pytest.skip(REASON)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self):
        self.is_in_test = True
        self.was_refused = False
        try:
            return (yield)
        finally:
            self.is_in_test = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item):
        report = yield
        # A thread or a task group may have swallowed the skip or wrapped it, and then the outcome means nothing.
        if self.was_refused and (report.failed or report.when == "call"):
            report.outcome = "skipped"
            report.longrepr = (str(item.path), item.location[1], REASON)
        return report
