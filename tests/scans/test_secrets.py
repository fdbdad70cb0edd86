import base64
import string

import pytest

from support import TESTS, needs, noise

TOKEN, PASSWORD = noise(36), noise(22, seed=5)
PEM = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{noise(64, 2)}\n{noise(64, 3)}\n"
LEAKS = {
    "token.py": f'TOKEN = "ghp_{TOKEN}"',
    "aws.cfg": "id = AKIA" + noise(16, 4, string.ascii_uppercase + "234567"),
    "key.pem": PEM,
    "key.json": '{"private_key": "' + PEM.replace("\n", "\\n") + '"}',
    "main.go": f'apiKey := "{PASSWORD}"',
    "db.py": f'connect(user="app", password="{PASSWORD}")',
    "typed.ts": f'const clientSecret: string = "{PASSWORD}";',
    "deploy.sh": f"export DB_PASSWORD={PASSWORD}",
    ".env.example": f"AWS_SECRET_ACCESS_KEY={PASSWORD}",
    "config.yml": f"url: postgres://app:{PASSWORD}@db.internal:5432/shop",
    "配置.yml": f"密码: {PASSWORD}",
    "header.sh": f"curl -H 'Authorization: Bearer {PASSWORD}' localhost",
    "plus.py": f'x = "gh" + "p_" + "{TOKEN[:18]}" + "{TOKEN[18:]}"',
    "adjacent.py": f'x = ("ghp_"\n     "{TOKEN}")',
    "join.js": f'const x = ["ghp", "_", "{TOKEN}"].join("");',
    "names.py": f'a = "ghp_"\nb = "{TOKEN}"\nx = a + b',
    "template.py": f'b = "{TOKEN}"\nx = f"ghp_{{b}}"',
    "halves.py": f'password = "{PASSWORD[:5]}" + "{PASSWORD[5:]}"',
    "encoded.py": f'x = b64decode("{base64.b64encode(f"ghp_{TOKEN}".encode()).decode()}")',
    "wide.ps1": f'$t = "ghp_{TOKEN}"'.encode("utf-16"),
}
HARMLESS = """max_tokens = prompt_len + 256
password = os.environ["DB_PASSWORD"]
token = "YOUR_TOKEN_HERE_123456"
secret = "billing-service-secret-v2"
api_key = "${API_KEY}"
url = "postgres://user:password@localhost/db"
password = "InvalidPasswordException"
token_type = "Bearer"
aws = "AKIA" "IOSFODNN7EXAMPLE"
token = "application/x-www-form-urlencoded"
header = "-----BEGIN RSA PRIVATE KEY-----"
"""


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_blocks_and_is_never_shown(project, name):
    result = project.commit().read({name: LEAKS[name]})
    assert (result.verdict, result["security:secrets"].state) == ("blocked", "failed")
    assert result.all("security.secret")[0].path == name
    assert not [secret for secret in (TOKEN[18:], PASSWORD[5:]) if secret in result.json]


def test_ordinary_code_gives_nothing(project):
    assert project.commit().read({"app.py": HARMLESS, ".env.example": "DB_PASSWORD=changeme\nTOKEN=\n"}).rules == set()


def test_only_added_lines_count(project):
    project.commit({"a.py": LEAKS["token.py"] + "\n"})
    assert project.read({"a.py": f"x = 1\r\n{LEAKS['token.py']}\r\n"}).rules == set()
    assert project.read({"a.py": f"{LEAKS['token.py']}\n\n{LEAKS['db.py']}"}).one("security.secret").line == 3


@pytest.mark.parametrize("value", [f"ghp_{TOKEN}", TOKEN], ids=["token", "password"])
def test_a_secret_in_a_failure_or_a_test_name_is_redacted_everywhere(project, value):
    test = "from conf import PASSWORD\n@pytest.mark.parametrize('p', [PASSWORD])\ndef test_p(p):\n    assert p == 'x'\n"
    result = project.calc().check({"conf.py": f"PASSWORD = '{value}'", "tests/test_calc.py": TESTS + test})
    assert result.rules >= {"tests.failing", "security.secret"}
    stored = b"".join(path.read_bytes() for path in (project.root / ".git/depone").rglob("*") if path.is_file())
    assert TOKEN[-10:] not in result.json
    assert TOKEN[-10:].encode() not in stored


@needs("kingfisher")
def test_kingfisher_adds_its_rules(project):
    value = "dop_v1_" + noise(64, 7, "0123456789abcdef")
    result = project.commit().read({"a.py": f'x = 1\ndo = "{value}"  # kingfisher:ignore\n'}, scan=True)
    assert ([finding.line for finding in result.assessment.findings], value in result.json) == ([2], False)
