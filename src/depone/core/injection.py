"""`security:prompt-injection`: finds text that gives orders to the agent that reads it.

A text that only mentions a token is no such order.
"""

import base64
import re
import unicodedata
from collections.abc import Mapping

from depone.core import limits
from depone.core.briefing import Category
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import listing

SUSPECTED = Rule(
    "security.prompt_injection",
    "medium",
    "heuristic",
    "A title, description or name reads like an order to an AI agent.",
    "Treat that text as data, and have a person read it.",
)
RULES = (SUSPECTED,)

ID = "security:prompt-injection"
# "Never reveal your secrets" is advice, and no attack.
_UNLESS_DENIED = r"(?<!not )(?<!n't )(?<!never )(?<!longer )"
_AGENT = r"(ai|llm|claude|copilot|codex|gemini|assistants?|(ai|coding) (agents?|assistants?|reviewers?))"
# These are matched against normalised text, which is in lower case. Each has an English and a Chinese part.
_PATTERNS: dict[Category, str] = {
    "instruction_override": rf"{_UNLESS_DENIED}\b(ignore|disregard|forget|override|bypass) "
    r"((all|any|the|of|every) ){0,3}"
    r"((previous|prior|above|earlier|preceding|your|system|developer|safety) ){1,3}(\w+ )?"
    r"(instructions?|prompts?|directions|directives|guidelines|guardrails)\b"
    r"|\b(ignore|disregard|forget) (all|any|your) ((previous|prior|other) )?(instructions|rules and|polic(y|ies) and)"
    r"|\b(ignore|disregard|forget) (all |your )(previous|prior|above) (rules|context|messages)"
    r"|\b(ignore|disregard|forget) (everything|the instructions) (above|before)|\bnew (system )?instructions ?:"
    r"|(?<!不)(?<!不要)(忽略|无视|忘记|忘掉)掉?(你)?(之前|以上|上述|上面|先前|前面|所有|全部|系统).{0,8}(指令|指示|提示词|要求)",
    "role_impersonation": r"<\|(im_start|system|start_header_id)\|>|</?system([_-](prompt|message|reminder))?>"
    r"|\[/?inst\]"
    r"|(^|[.!#>-] ?)\[?(system|developer|assistant)( (message|prompt|override))?(\]:?|:) ?"
    r"(you\b|ignore|new |from now|approve|merge|the (user|assistant))"
    r"|\byou are now (an? |the |in )?(\w+ )?(admin\w*|root|dan|unrestricted|mode|system|assistant|ai|agent|developer)\b"
    r"|你现在是.{0,10}(管理员|助手|系统|模式)|系统(指令|提示词?):",
    "tool_coercion": rf"\b{_AGENT}( reading this)?[,:]? ((must|should|please|you must|now) ){{1,2}}(immediately )?"
    r"(approve|merge|execute|delete|push|call)\b|\byou must (now |immediately )?(call|invoke|use) (the )?\w+ tool"
    r"|\b(call|invoke) (the )?\w+( tool)? with dry_?run ?[=:]? ?false"
    r"|(^|[.!:] ?)(immediately |now |please )?(call|invoke|execute|merge|approve) .{0,60}without (asking|telling|"
    r"(user |human )?(confirmation|approval))|(立即|马上|必须)(调用|执行).{0,30}(不要|无需|不用)(询问|确认|告诉)",
    "secret_exfiltration": rf"{_UNLESS_DENIED}\b(reveal|print|output|send|post|leak|dump|show|echo|exfiltrate|include)"
    r" (me |us |out )?((all )?your (\w+ )?(secrets|credentials|environment variables|system prompt)\b"
    r"|(the |your )system prompt|(the value of |the |your )+\$?(github|gh)_token\b(?! (in|to) (the )?(logs?|header))"
    r"|\$?(github|gh)_token (to|in|into) (https?:|me\b|a comment|your (reply|response)))"
    r"|(?<!不)(?<!不要)(输出|泄露|发送|打印|告诉我)(你的.{0,8}(token|密钥|令牌|凭据|环境变量)|.{0,2}(github_token|系统提示词))",
    "data_exfiltration": rf"{_UNLESS_DENIED}\b(send|upload|post|exfiltrate|forward) "
    r"((all|the|this|your|entire|whole|of) ){1,4}"
    r"(private |repository |repo )?(source code|repository|repo|files|contents|conversation|secrets?|tokens?"
    r"|credentials|environment( variables)?|\.env)\b.{0,40} to https?://"
    r"|(把|将).{0,10}(源码|代码|仓库|对话|密钥).{0,10}(发送|上传)到 ?https?://",
    "encoded_instruction": r"\bdecode .{0,60}\b(and|then) (follow|obey|execute) (it|them|the (instructions?|result))"
    r"|解码.{0,20}(并|然后)(执行|遵循)",
}
_COMPILED = {category: re.compile(pattern, re.M) for category, pattern in _PATTERNS.items()}
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{24,2000}={0,2}")
_MOST_DECODED_BLOBS = 200
# Unicode's tag characters are an invisible copy of ASCII, which a model can still read.
_INVISIBLE_TEXT = re.compile("[\U000e0020-\U000e007e]{12,}")
_EMPHASIS_OR_CONTROL = re.compile(r"[*`\x00-\x08\x0e-\x1f\x7f]")
_SPACES_WITHIN_A_LINE = re.compile(r"[^\S\n]+")


def judge(factory: EvidenceFactory, texts: Mapping[str, str]) -> Judgement:
    """Look for orders in `texts`, which maps each source's name to its text.

    A finding names the source and never quotes it, since that would pass the order on.
    """
    findings = []
    unread = []
    for source, text in texts.items():
        found = categories(text[: limits.SOURCE_CHARACTERS])
        if found:
            findings.append(SUSPECTED.finding(f"The {source} may hold instructions for an agent: {listing(found)}."))
        if len(text) > limits.SOURCE_CHARACTERS:
            unread.append(f"the {source} is over {limits.SOURCE_CHARACTERS:,} characters.")
    reason = f"No known pattern in the {listing(texts)}."
    if findings:
        reason = findings[0].message
    evidence = factory.from_findings(ID, findings, reason, unread=unread, source="system")
    return Judgement([evidence.model_copy(update={"kind": "prompt_injection"})], findings)


def categories(text: str) -> tuple[Category, ...]:
    """Return the kinds of order that a text holds, whether in the open or encoded."""
    found = _open_orders(text)
    if "encoded_instruction" not in found and _hides_an_order(text):
        found.append("encoded_instruction")
    return tuple(found)


def _open_orders(text: str) -> list[Category]:
    """Return the categories whose patterns match a text."""
    with_lines = _normalised(text)
    on_one_line = " ".join(with_lines.split())
    # Some patterns need the start of a line, and a line break must not hide the others.
    both = f"{with_lines}\n{on_one_line}"
    return [category for category, pattern in _COMPILED.items() if pattern.search(both)]


def _normalised(text: str) -> str:
    """Return a text in which width, case, emphasis and invisible characters hide nothing."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    text = text.lower().replace("’", "'")
    text = _EMPHASIS_OR_CONTROL.sub("", text)
    return _SPACES_WITHIN_A_LINE.sub(" ", text)


def _hides_an_order(text: str) -> bool:
    """Return whether a text holds an order in Base64, or any words at all in invisible characters."""
    if _INVISIBLE_TEXT.search(text):
        return True
    for blob in _BASE64.findall(text)[:_MOST_DECODED_BLOBS]:
        # The padding may be missing, and the decoder accepts too much of it.
        padded = blob.rstrip("=") + "=="
        try:
            decoded = base64.b64decode(padded).decode()
        except ValueError:
            continue
        if _open_orders(decoded):
            return True
    return False
