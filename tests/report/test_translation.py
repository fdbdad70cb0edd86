import gettext
import json
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from rich.cells import cell_len

from depone import cli
from depone.config.collect import language
from depone.core.change import Document
from depone.policy.load import load
from depone.report import translation
from depone.report.text import Style
from depone.tasks.rules import documents
from support import needs, noise, policy

script = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "scripts/translations.py")))
(CHINESE,) = script.CATALOGUES


@pytest.fixture
def locale(monkeypatch):
    def set_to(**variables):
        for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
            monkeypatch.setenv(name, variables.get(name, ""))

    return set_to


def test_nothing_is_missing_and_each_translation_keeps_its_fields_and_commands():
    """`make translations` prints the entries to add to the catalogue."""
    assert script.missing(CHINESE) == []
    with CHINESE.with_suffix(".mo").open("rb") as stream:
        catalogue = gettext.GNUTranslations(stream)
    kept = re.compile(r"\{\w+\}|\$goal|`[^`]+`")
    for text in script.wanted():
        assert sorted(kept.findall(catalogue.gettext(text))) == sorted(kept.findall(text))


@needs("msgfmt")
def test_the_compiled_catalogue_is_up_to_date():
    assert script.compiled(CHINESE) == CHINESE.with_suffix(".mo").read_bytes(), "Run `make translations`."


def test_what_the_catalogue_lacks_stays_in_english():
    with translation.speaking(lambda: "zh"):
        mixed = translation.sentences("Run `ruff {x}` and fix what it reports. A new remedy. Split the pull request.")
        assert (mixed, translation.translated("")) == (
            "运行 `ruff {x}`，并修复它报告的问题。A new remedy. 拆分该拉取请求。",
            "",
        )


@pytest.mark.parametrize(
    ("variables", "setting", "expected"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "", "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "", "en"),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "zh_TW:en"}, "", "zh"),
        ({"LANG": "de_DE.UTF-8"}, "", "en"),
        ({}, "language: zh-CN", "zh"),
        ({"LANG": "zh_CN.UTF-8"}, "language: en", "en"),
        ({"LANG": "zh_CN.UTF-8"}, "language: [broken", "zh"),
    ],
)
def test_the_policy_chooses_the_language_and_else_the_locale(tmp_path, locale, variables, setting, expected):
    locale(**variables)
    (tmp_path / ".git").mkdir()
    (tmp_path / "src").mkdir()
    (tmp_path / ".agentic-sdlc.yml").write_text(f"schemaVersion: 1\n{setting}\n")
    assert language.in_force(tmp_path / "src") == expected


def test_the_language_is_no_part_of_the_policys_digest():
    plain, chinese = (load(Document(path="p", text=f"schemaVersion: 1\n{more}")) for more in ("", "language: zh"))
    assert (chinese.policy.language, chinese.digest) == ("zh", plain.digest)


def test_a_report_is_in_chinese_and_its_json_is_the_same(project, locale, monkeypatch, capsys):
    monkeypatch.chdir(project.commit().write({"a.txt": f"ghp_{noise(36)}\n"}).root)

    def shown(*words):
        assert cli.run(list(words)) == 0
        return capsys.readouterr().out

    def check(format):
        return shown("check", "--no-run", "--no-scan", "--format", format)

    locale(LANG="en_US.UTF-8")
    in_english = json.loads(check("json"))
    locale(LANG="zh_CN.UTF-8")
    for format in ("text", "markdown", "html"):
        report = check(format)
        for words in ("已阻止", "需要查看的内容", "变更中含有密钥", "改为从环境变量读取", "security.secret"):
            assert words in report, format
    in_chinese = check("json")
    assert (in_chinese.isascii(), json.loads(in_chinese)["contentDigest"]) == (True, in_english["contentDigest"])
    assert shown("report", "--format", "json").isascii()
    assert shown("explain", "security.secret", "--format", "json").isascii()


def test_a_tasks_templates_are_in_chinese_and_can_be_filled_in(project, home, monkeypatch):
    monkeypatch.chdir(project.commit(policy("language: zh")).root)
    assert cli.run(["task", "start", "修复登录", "--mode", "controlled", "--type", "bugfix", "--allow", "src/**"]) == 0
    for name, headings in documents.SECTIONS.items():
        (file,) = project.root.glob(f".depone/**/{name}")
        template = file.read_text(encoding="utf-8")
        assert not re.search(r"^#+ [A-Za-z]", template, re.MULTILINE)
        filled = {name: template.replace("-->", "-->\n已填写")}
        assert [documents.section(filled, name, heading) for heading in headings] == ["已填写"] * len(headings)


def test_chinese_is_wrapped_by_its_width_in_a_terminal():
    text = "重新启用这些测试并修复代码。" * 5 + "--intended"
    lines = [line.strip() for line in Style(width=40).hang(text, 4).split("\n")]
    assert "".join(lines) == text
    assert (max(map(cell_len, lines)), lines[-1].endswith("--intended")) == (36, True)
