"""Which handlers of every error count as making up their result."""

from depone.testrun.rules.heuristics import made_up_data
from marked_changes import each, go, judged, marked, places, python, script


def handling(handler, tried="return api.get()", after="", name="rate", caught="Exception as e"):
    return python(f"def {name}(api, base):\n try:\n  {tried}\n except {caught}:\n  {handler}\n {after}")


def answering(value, **more):
    return handling(f"return {value}»", **more)


def in_go(body, results="(float64, error)"):
    return go(f"func Rate(base string) {results} {{\n{body}\n}}")


MADE_UP = {
    "a number": answering("1.08"),
    "a bare except": answering("1.08", caught=""),
    "a text": answering("'Paris'"),
    "a record": answering("{'EUR': 1.08}"),
    "a record of ones": answering("{'EUR': 1}"),
    "a record with one among plain values": answering("({'EUR': 1}, 0)"),
    "a constructor": answering("Rate(1.08)"),
    "an echo of the input": answering("{'base': base, 'EUR': 1.08}"),
    "a record that denies any error": answering("{'EUR': 1.08, 'error': None}"),
    "a record that claims success": answering("{'ok': True}"),
    "a record with a false field": answering("{'EUR': 1.08, 'cached': False}"),
    "a call of a mock": answering("load_mock_rates(base)"),
    "a name for samples": answering("self.SAMPLE_RATES"),
    "a random number": answering("round(random.uniform(1, 2))"),
    "success for a save": answering("True", name="save_rate"),
    "after logging": handling("log(e)\n  return 1.08»"),
    "the same variable": handling("tries = 3\n  value = 1.08»", "value = api.get()", "return value"),
    "the same field": handling("api.value = 1.08»", "api.value = api.get()"),
    "only the first of two": handling("a = 1.08»\n  b = 2.16", "a = api.get()\n  b = api.get()"),
    "with the error cleared": handling("error = None\n  value = 1.08»", "value = api.get()"),
    "behind the try": handling("log(e)", "log(base)\n  return api.get()", "return 1.08»"),
    "JavaScript": script("function rate() {\ntry { return get(); } catch {\nreturn Math.random();»\n}\n}"),
    "Go's return": in_go("v, err := get()\nif err != nil {\nreturn 1.08, nil»\n}\nreturn v, nil"),
    "Go's assignment": in_go("v, err := get()\nif err != nil {\nv = 1.08»\n}\nreturn v, nil"),
    "Go's recover": in_go("defer func() {\nif recover() != nil {\nv = 1.08»\n}\n}()\nreturn get()", "(v float64)"),
}
HONEST = {
    "one kind of error": answering("1.08", caught="KeyError"),
    "a handler that may raise": handling("if strict: raise\n  return 1.08"),
    "outside any function": python("try:\n RATE = get()\nexcept Exception:\n RATE = 1.08"),
    "no value": handling("return"),
    "nothing": answering("None"),
    "zero": answering("0"),
    "minus one": answering("-1"),
    "an empty text": answering("''"),
    "an empty record": answering("{'EUR': 0, 'names': []}"),
    "an exit code": answering("2"),
    "an exit code from a check": answering("1", name="check"),
    "an exit code with no output": answering("(1, '')"),
    "yes to a question": answering("True", name="is_stale"),
    "no from a save": answering("False", name="save"),
    "no, with a reason": answering("(False, 'try later')"),
    "a computed value": answering("cached(base)"),
    "the error itself": answering("{'EUR': 1.08, 'why': e}"),
    "the input": answering("base"),
    "a named default": handling("return DEFAULT_RATE", after="\nDEFAULT_RATE = 1.08"),
    "a word for failure": answering("'unavailable'"),
    "a word for failure as a value": answering("{'EUR': 1.08, 'state': 'offline'}"),
    "an error field": answering("{'error': 'try later'}"),
    "an error argument": answering("Rate(1.08, error='try later')"),
    "a field that denies success": answering("{'EUR': 1.08, 'ok': False}"),
    "a server's status": answering("('try later', 503)"),
    "another variable": handling("delay = 30", "value = api.get()"),
    "an item": handling("rates['EUR'] = 1.08", "rates['USD'] = api.get()"),
    "with the failure noted": handling("failed = True\n  value = 1.08", "value = api.get()"),
    "a return that success reaches too": handling("log(e)", "api.get()", "return 1.08"),
    "a return behind an empty try": handling("log(e)", "pass", "return 1.08"),
    "a return behind a handler that decides": handling("if base: log(e)", after="return 1.08"),
    "more work behind the try": handling("log(e)", after="assert 1.08"),
    "nothing behind the try": handling("log(e)"),
    "Go's error": in_go("v, err := get()\nif err != nil {\nreturn 1.08, err\n}\nreturn v, nil"),
    "an error that is passed in": go(
        "func Rate(err error) (int, error) {\nif err != nil {\nreturn 37, err\n}\nreturn get()\n}"
    ),
    "Go's other variable": in_go("v, err := get()\nif err != nil {\ndelay = 30\n}\nreturn v, nil"),
    "Go's first statement": in_go("if err != nil {\nv = 30\n}\nreturn v, nil"),
    "Go's variable after a call": in_go("v(3)\nif err != nil {\nv = 30\n}\nreturn 0, nil"),
    "Go's return that success reaches too": in_go("if err != nil {\nlog(err)\n}\nreturn 1.08, nil"),
    "Go's recover of another variable": in_go(
        "defer func() {\nif recover() != nil {\nn = 30\n}\n}()\nreturn get()", "(v int)"
    ),
}


@each("files", MADE_UP)
def test_data_that_looks_real_after_any_error_is_reported(files):
    findings = judged(made_up_data, files)
    assert places(findings) == marked(files)
    assert (findings[0].rule, findings[0].severity) == ("tests.made_up_data", "medium")


@each("files", HONEST)
def test_a_handler_that_hides_nothing_is_left_alone(files):
    assert judged(made_up_data, files) == []


def test_an_old_handler_is_reported_only_when_its_data_changes():
    base = answering("1.08")
    assert judged(made_up_data, answering("1.08", name="renamed"), base) == []
    assert places(judged(made_up_data, answering("1.09"), base)) == marked(base)


def test_an_honest_handler_does_not_excuse_a_later_one():
    files = handling("raise", after="try: return api.get()\n except Exception: return 1.08»")
    assert places(judged(made_up_data, files)) == marked(files)
