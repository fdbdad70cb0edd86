"""Writes the docs and the list of tools that are made from the code. With --check, fails if they are out of date."""

import sys
from pathlib import Path

from depone.governance.rules.catalogue import RULES
from depone.mcp import listing
from depone.mcp.table import OPERATIONS

ROOT = Path(__file__).parent.parent
MADE = "Made from the code by `make docs`."


def rules() -> str:
    head = [
        "# Rules",
        "",
        f"{MADE} A high or critical finding gives `blocked`, a medium one `attention`; low and info change nothing.",
        "A heuristic is never above medium.",
        "",
        "| Rule | Severity | Origin | Meaning | Remedy |",
        "|---|---|---|---|---|",
    ]
    rows = [f"| `{r.id}` | {r.severity} | {r.origin} | {r.meaning} | {r.remedy} |" for r in RULES]
    return "\n".join([*head, *rows, ""])


def reference() -> str:
    lines = ["# JSON reference", "", f"{MADE} Later releases add fields, and never rename or remove one.", ""]
    lines += ["| Operation | Result |", "|---|---|", *(f"| `{op.name}` | {op.output.__name__} |" for op in OPERATIONS)]
    shapes = {}
    for operation in OPERATIONS:
        schema = operation.output.model_json_schema()
        shapes |= {schema["title"]: schema, **schema.get("$defs", {})}
    for name, shape in shapes.items():
        lines += ["", f"## {name}", "", *([shape["description"], ""] if "description" in shape else [])]
        lines += ["| Field | Type |", "|---|---|"]
        lines += [f"| `{field}` | {spell(kind)} |" for field, kind in shape["properties"].items()]
    return "\n".join([*lines, ""])


def spell(kind: dict) -> str:
    if "$ref" in kind:
        return kind["$ref"].rpartition("/")[2]
    if "anyOf" in kind:
        return " or ".join(map(spell, kind["anyOf"]))
    if "enum" in kind or "const" in kind:
        return ", ".join(f"`{value}`" for value in kind.get("enum") or [kind["const"]])
    return f"list of {spell(kind['items'])}" if "items" in kind else kind.get("type", "any")


def main() -> None:
    made = {"docs/rules.md": rules(), "docs/json.md": reference(), "src/depone/mcp/tools.json": listing.text()}
    for name, text in made.items():
        if "--check" not in sys.argv:
            (ROOT / name).write_text(text, encoding="utf-8")
        elif (ROOT / name).read_text(encoding="utf-8") != text:
            sys.exit(f"{name} is out of date. Run `make docs`.")


if __name__ == "__main__":
    main()
