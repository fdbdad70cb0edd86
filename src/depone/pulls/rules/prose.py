"""Markdown as its reader sees it: without code blocks, and without the comments that templates leave."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

_BLOCKS = MarkdownIt("commonmark").disable("inline")


def blocks(markdown: str) -> list[Token]:
    return _BLOCKS.parse(markdown.removeprefix("\ufeff"))


def without_comments(text: str) -> str:
    return re.sub(r"<!--.*?(?:-->|\Z)", "", text, flags=re.S)


def spoken(markdown: str) -> str:
    """The paragraphs and list items, without headings, code, and tick boxes that are not ticked."""
    tokens = blocks(markdown)
    said = [
        without_comments(token.content)
        for before, token in zip([None, *tokens], tokens, strict=False)
        if token.type in ("inline", "html_block") and not (before and before.type == "heading_open")
    ]
    return "\n".join(text for text in said if not text.startswith("[ ]"))
