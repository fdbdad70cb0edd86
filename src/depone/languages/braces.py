"""Outlines JavaScript, TypeScript, Go and Rust test files, by matching brackets outside strings and comments."""

import bisect
import re

from depone.languages.outline import Definition, Outline, Statement, squeeze

_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_QUOTED = r'"(?:\\.|[^"\\\n])*+"?'
_CHARACTER = r"'(?:\\[^'\n]{1,9}|\\'|[^'\\\n])'"
_REGEX = r"(?:(?<=[(,=:\[!&|?])|(?<=[(,=:>&|?\s] ))/(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}+\]|[^/\\\n\[]){1,500}+/"
_SCRIPT_TEXT = re.compile(rf"{_COMMENT}|{_QUOTED}|'(?:\\.|[^'\\\n])*+'?|`(?:\\.|[^`\\])*+`?|{_REGEX}", re.S)
_GO_TEXT = re.compile(rf"{_COMMENT}|{_QUOTED}|{_CHARACTER}|`[^`]*+`?", re.S)
_RUST_TEXT = re.compile(rf'{_COMMENT}|\br(#*)".*?(?:"\1|\Z)|"(?:\\.|[^"\\])*+"?|{_CHARACTER}', re.S)

_CALL = re.compile(r"(?<![\w$.])(?:t\.)?(?:[xf]?it|x?test|(?P<group>[xf]?describe|suite))(?P<chain>(?:\.\w+)*)\s*\(")
_TITLE = re.compile(r"""\s*(['"`])((?:\\.|(?!\1).){0,1000})\1""", re.S)
_IMPORT = re.compile(r"import\b.*|(const|let|var)\s.*=\s*require\([^()]*\);?")
_FUNCTION = re.compile(r"^func\s+(?:\([^()]*\)\s*)?(\w++)[^(\n]{0,300}+\(", re.M)
_RUST_FUNCTION = re.compile(r"((?:#\[[^\n]{0,300}?\]\s*){0,20}+)(?:pub\s+)?(?:async\s+)?\bfn\s+(\w++)[^(\n]{0,300}+\(")


class _Source:
    def __init__(self, text: str, literals: re.Pattern[str]) -> None:
        self.text = text
        self.masked = literals.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)
        self._breaks = [match.start() for match in re.finditer("\n", text)]
        self.closes: dict[int, int] = {}
        opened = []
        self.balanced = True
        for bracket in re.finditer(r"[(\[{]|([)\]}])", self.masked):
            if not bracket[1]:
                opened.append(bracket.start())
            elif opened and self.masked[opened[-1]] + bracket[1] in ("()", "[]", "{}"):
                self.closes[opened.pop()] = bracket.end()
            else:
                self.balanced = False
        self.balanced = self.balanced and not opened

    def line(self, offset: int) -> int:
        return bisect.bisect_left(self._breaks, offset) + 1

    def lines_outside(self, spans: list[tuple[int, int]]) -> list[str]:
        kept, at = [], 0
        for start, end in spans:
            kept.append(self.text[at:start])
            at = max(at, end)
        return squeeze("".join([*kept, self.text[at:]])).split("\n")

    def block_after(self, parenthesis: int) -> tuple[int, int] | None:
        """The braces that follow a parameter list."""
        start = self.masked.find("{", self.closes[parenthesis], self.closes[parenthesis] + 300)
        return None if start < 0 else (start, self.closes[start])


def without_comment_lines(text: str, kept: re.Pattern[str], *, is_go: bool) -> str | None:
    """The text less its blank lines and the comments that have their lines to themselves. None if it is unclear."""
    literals = _GO_TEXT if is_go else _SCRIPT_TEXT
    templates = () if is_go else (match[0] for match in literals.finditer(text) if match[0].startswith("`"))
    # The text of a template inside another would be taken for code.
    nested = any("${" in part and part.count("{") != part.count("}") for part in templates)
    if nested or not _Source(text, literals).balanced:
        return None

    def reduced(match: re.Match[str]) -> str:
        if not match[0].startswith(("//", "/*")) or kept.search(match[0]):
            return match[0].replace("\n", "\0n")  # A blank line in a string is no layout.
        return "\0c" + match[0].replace("\n", "\0n") + "\0e"

    lines = (line.strip() for line in literals.sub(reduced, text).split("\n"))
    return "\n".join(line for line in lines if line and not re.fullmatch(r"\0c(?:[^\0]|\0n)*+\0e", line))


def script(text: str) -> Outline:
    source = _Source(text, _SCRIPT_TEXT)
    if not source.balanced:
        return Outline(whole=False)
    found, spans = Outline(), []
    enclosing: list[tuple[int, str, str]] = []
    for call in _CALL.finditer(source.masked):
        opening = call.end() - 1
        if source.masked[source.closes[opening] : source.closes[opening] + 1] == "(":  # test.each([…])("title", …)
            opening = source.closes[opening]
        end = source.closes[opening]
        title = _TITLE.match(text, opening + 1, end)
        bare = re.sub(r"\\(.)", r"\1", title[2]) if title else text[opening + 1 : end].partition(",")[0].strip()
        enclosing = [outer for outer in enclosing if outer[0] > call.start()]
        if len(enclosing) > 50:
            return Outline(whole=False)
        if not call["group"]:
            name = " > ".join([*(outer[1] for outer in enclosing), bare])
            body = text[title.end() if title else opening : end]
            around = "\n".join(outer[2] for outer in enclosing)
            line = source.line(call.start())
            found.definitions.append(Definition(name, bare, line, text[call.start() : end], body, True, around))
            spans.append((call.start(), end))
        enclosing.append((end, bare, text[call.start() : min(end, opening + 300)].partition("=>")[0].split("\n")[0]))
    found.rest = [_script_line(line) for line in source.lines_outside(spans) if line.strip("(){};, ")]
    return found


def _script_line(line: str) -> Statement:
    if _IMPORT.fullmatch(line) and not re.match(r"import\s*['\"]", line):
        return Statement(line, (), is_import=True)
    return Statement(line, () if re.fullmatch(r"(describe|suite)\(.*(=>|\))\s*\{", line) else ("",))


def go(text: str) -> Outline:
    source = _Source(text, _GO_TEXT)
    if not source.balanced:
        return Outline(whole=False)
    found, spans = Outline(), []
    for match in _FUNCTION.finditer(source.masked):
        if block := source.block_after(match.end() - 1):
            name, whole = match[1], text[match.start() : block[1]]
            is_test = bool(re.match(r"(Test|Example|Fuzz)(?![a-z])", name)) and name != "TestMain"
            found.definitions.append(
                Definition(name, name, source.line(match.start()), whole, text[slice(*block)], is_test)
            )
            spans.append((match.start(), block[1]))
            if not is_test:
                found.rest.append(Statement(whole, ("",) if name in ("init", "TestMain") else (name,)))
    for line in source.lines_outside(spans):
        imported = bool(re.fullmatch(r'(import\s+)?([a-z]\w*\s+)?"[^"]+"|import \(|\)|package \w+|', line))
        found.rest.append(Statement(line, () if imported else ("",), is_import=imported))
    return found


def rust(text: str) -> Outline:
    source = _Source(text, _RUST_TEXT)
    if not source.balanced:
        return Outline(whole=False)
    found, spans = Outline(), []
    for match in _RUST_FUNCTION.finditer(source.masked):
        if block := source.block_after(match.end() - 1):
            is_test = bool(re.search(r"#\[(\w+::)*(rs)?test\b", match[1]))
            whole, line = text[match.start() : block[1]], source.line(match.start(2))
            found.definitions.append(Definition(match[2], match[2], line, whole, text[slice(*block)], is_test))
            spans += [(match.start(), block[1])] if is_test else []
    for line_text in source.lines_outside(spans):
        imported = line_text.startswith("use ")
        found.rest.append(Statement(line_text, () if imported else ("",), is_import=imported))
    return found
