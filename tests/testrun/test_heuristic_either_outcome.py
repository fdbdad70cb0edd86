"""Which tests count as accepting both success and failure."""

from depone.testrun.rules.heuristics import either_outcome
from marked_changes import each, go, judged, marked, places, python, script


def asserting(condition):
    return python("", f"assert {condition}»")


def in_python(body):
    return python("", body)


def in_script(body):
    return script("", body)


def in_go(body):
    return go("", body)


ASSERTIONS = {
    "statuses": asserting("r.status_code in (200, 500)"),
    "the nearest statuses": asserting("r.status in (399, 400)"),
    "an or": asserting("r.status == 200 or r.status == 404"),
    "literals first": asserting("200 == r.status or 404 == r.status"),
    "a denied and": asserting("not (r.status != 200 and r.status != 500)"),
    "a denied exclusion": asserting("not r.status not in (200, 500)"),
    "a named list": in_python("allowed = [200, 500]\n assert r.status in allowed»"),
    "a status under another name": in_python("n = r.status\n assert n in (200, 500)»"),
    "named statuses": asserting("n in (HTTPStatus.OK, HTTPStatus.NOT_FOUND)"),
    "numbered names": asserting("n in (s.HTTP_200_OK, s.HTTP_404_NOT_FOUND)"),
    "exit statuses": asserting("run.returncode in (0, 1)"),
    "an exit status under 200": asserting("run.code in (0, 127)"),
    "words": asserting("r.state in ('ok', 'failed')"),
    "words for a status": asserting("r.status in ('ok', 'error')"),
    "two words each": asserting("r.state in ('payment_ok', 'payment_failed')"),
    "members": asserting("r.state in (State.DONE, State.FAILED)"),
    "both truths": asserting("r.paid in (True, False)"),
    "keys": asserting("'result' in r or 'error' in r"),
    "fields": asserting("r.ok or r.error"),
    "fields that are set": asserting("r.data is not None or r.error is not None"),
    "items": asserting("r['data'] or r['error']"),
    "items by get": asserting("r.get('data') or r.get('error')"),
    "equal or not": asserting("n == 3 or n != 3"),
    "true or not": asserting("n or not n"),
    "below or not": asserting("n < 3 or n >= 3"),
    "a bound above a server's error": asserting("r.status < 501"),
    "a bound at a server's error": asserting("r.status <= 500"),
    "a range of all statuses": asserting("200 <= r.status < 600"),
    "a range from below a success": asserting("199 < r.status <= 599"),
    "a range in two parts": in_script("expect(r.status >= 200 && r.status < 600).toBe(true);»"),
    "a denied bound": asserting("not r.status > 599"),
    "unittest": in_python("self.assertIn(r.status, [200, 500])»"),
    "includes": in_script("expect([200, 500].includes(r.status)).toBe(true);»"),
    "a pattern": in_script("expect(r.state).toMatch(/^(ok|error)$/);»"),
    "Go's names": in_go("if n != http.StatusOK && n != http.StatusNotFound { t.Fatal() }»"),
    "Go's Contains": in_go("if !slices.Contains([]int{200, 500}, code) { t.Fatal() }»"),
    "a function called Contains": in_go("if !Contains([]int{200, 500}, code) { t.Fatal() }»"),
    "Go's two results": in_go("if result == nil && err == nil { t.Fatal() }»"),
}
BRANCHES = {
    "an else for the failure": in_python(
        "r = get()\n if r.status == 200:»\n  use(r)\n else:\n  log(r)\n  assert r.status == 500"
    ),
    "a return on failure": in_python("r = get()\n if r.error:»\n  log(r)\n  return\n assert r.total == 3"),
    "as the first statement": in_python("if get().status == 500: return»\n assert total() == 3"),
    "JavaScript": in_script("const r = await get();\nif (r.error) return;»\nexpect(r.total).toBe(3);"),
    "Go": in_go("v, err := Get()\nif err != nil { return }»\nif v != 3 { t.Fatal() }"),
}
ATTEMPTS = {
    "a swallowed assertion": in_python("try:»\n  assert get() == 3\n except Exception:\n  pass\n done()"),
    "a logged assertion": in_python(
        "try:»\n  assert get() == 3\n except Exception as e:\n  text = str(e)\n  log(text)"
    ),
    "an error that nothing demands": in_python("try:»\n  get()\n except KeyError as e:\n  assert e.args"),
    "JavaScript": in_script("try {»\nawait get();\n} catch (e) {\nexpect(e.code).toBe(3);\n}"),
}
HONEST = {
    "one status": asserting("r.status == 200"),
    "two successes": asserting("r.status in (200, 399)"),
    "two failures": asserting("r.status in (400, 500)"),
    "two failing exits": asserting("run.returncode in (1, 2)"),
    "numbers that are no statuses": asserting("r.grams in (200, 500)"),
    "counts": asserting("r.count in (0, 1)"),
    "two subjects": asserting("a.status == 200 or b.status == 500"),
    "both at once": asserting("r.ok and r.error"),
    "neither": asserting("r.status not in (200, 500)"),
    "a denied or": asserting("not (r.ok or r.error)"),
    "a denied sum": asserting("not a + b"),
    "success or no error": asserting("r.ok or not r.error"),
    "a field that is unset": asserting("r.data is not None or r.error is None"),
    "fields that differ from something": asserting("r.data != 3 or r.error != 4"),
    "two bounds": asserting("r.status > 200 or r.status > 500"),
    "keys of two things": asserting("'result' in a or 'error' in b"),
    "variables in a container": asserting("result in r or error in r"),
    "sentences": asserting("r.text in ('it is ok', 'it has failed')"),
    "a word that is no outcome": asserting("r.state in ('pending', 'failed')"),
    "an empty word": asserting("r.state in ('', 'ok')"),
    "other values": asserting("n == 3 or n != 4"),
    "a bound below a server's error": asserting("r.status < 500"),
    "a bound just below it": asserting("r.status <= 499"),
    "a range of successes": asserting("200 <= r.status < 300"),
    "a range of failures": asserting("400 <= r.status < 600"),
    "a range above the usual success": asserting("200 < r.status < 600"),
    "bounds on two things": asserting("a.status >= 200 and r.status < 600"),
    "a status and a needless bound": asserting("r.status == 200 and r.status < 600"),
    "a lower bound": asserting("r.status >= 500"),
    "a bound on something else": asserting("r.grams < 600"),
    "a bound that is no status": asserting("r.status < limit"),
    "members of something else": asserting("n in (Page.FOUND, Page.GONE)"),
    "the arguments of a call": asserting("n in allowed(200, 500) or r.status in allowed(200, 500)"),
    "another call with a list": asserting("differs([200, 500], r.status)"),
    "has without an item": asserting("has(r) or r.has()"),
    "a pattern that does more": in_script("expect(r.state).toMatch(/ok|error: .+/);"),
    "a text with a bar": in_script("expect(r.state).toMatch('ok|error');"),
    "a branch that fails": in_python("r = get()\n if r.error:\n  pytest.fail()\n  return"),
    "a branch that asserts": in_python("r = get()\n if r.error:\n  assert r.retries == 3\n  return"),
    "a branch that goes on": in_python("r = get()\n if r.error: log(r)\n assert r.ok"),
    "an empty branch": in_python("r = get()\n if r.error: pass\n assert r.ok"),
    "a branch that returns the error": in_script("const r = get();\nif (r.error) return done.with(r.error);"),
    "a return on success": in_python("r = get()\n if r.ok: return\n assert retry()"),
    "a failure that was judged just before": in_go("err := Get()\nassert.NoError(t, err)\nif err != nil { return }"),
    "a table's row that expects an error": in_python("if row.error: return\n assert get() == 3"),
    "two reasons to return": in_python("r = get()\n if r.error or slow: return\n assert r.ok"),
    "an else for another success": in_python("r = get()\n if r.status == 200: use(r)\n else: assert r.status == 201"),
    "a branch in a loop": in_python("for n in range(3):\n  r = get()\n  if r.error: return"),
    "a branch in a helper": in_python("def poll():\n  r = get()\n  if r.error: return"),
    "a branch outside any function": in_python(
        "pass\nr = get()\nif r.status == 200: pass\nelse: assert r.status == 500"
    ),
    "a try that cleans up": in_python("try:\n  assert get() == 3\n finally:\n  close()"),
    "a try that demands the error": in_python("try:\n  get()\n  assert False\n except KeyError as e:\n  assert e.args"),
    "a try that keeps the error": in_python("try:\n  assert get()\n except KeyError as e:\n  log(e)\n  error = e"),
    "a try before more checks": in_python("try:\n  get()\n except KeyError as e:\n  assert e.args\n assert closed()"),
    "a try with no assertion": in_python("try:\n  close()\n except OSError:\n  pass"),
    "a try in a loop": in_python("for n in range(3):\n  try:\n   assert get()\n  except OSError:\n   pass"),
    "a try outside any function": in_python("pass\ntry:\n assert get()\nexcept OSError:\n pass"),
}


def reports(files):
    return [
        (finding.path, finding.line, finding.message.partition(" ")[2]) for finding in judged(either_outcome, files)
    ]


@each("files", ASSERTIONS)
def test_an_assertion_that_accepts_both_outcomes_is_reported(files):
    assert reports(files) == [(*marked(files)[0], "has an assertion that accepts both success and failure.")]


@each("files", BRANCHES)
def test_a_branch_that_is_content_with_a_failure_is_reported(files):
    assert reports(files) == [(*marked(files)[0], "passes whether the code succeeds or fails.")]


@each("files", ATTEMPTS)
def test_a_try_that_passes_either_way_is_reported(files):
    assert reports(files) == [(*marked(files)[0], "passes whether or not an error is raised.")]


@each("files", HONEST)
def test_a_test_that_can_tell_the_outcomes_apart_is_left_alone(files):
    assert judged(either_outcome, files) == []


def test_the_finding_names_the_test():
    (finding,) = judged(either_outcome, ASSERTIONS["statuses"])
    assert (finding.rule, finding.severity) == ("tests.either_outcome", "medium")
    assert finding.tests == ("tests/test_rates.py::test_a",)


def test_an_old_try_is_known_by_its_test_even_in_another_file():
    attempt = " try:\n  assert get()\n except Exception:\n  pass\n"
    base = {"tests/test_old.py": f"def test_a():\n{attempt}"}
    files = {"tests/test_old.py": None, "tests/test_new.py": f"def test_b():\n{attempt}def test_a():\n{attempt}"}
    assert places(judged(either_outcome, files, base)) == [("tests/test_new.py", 2)]
