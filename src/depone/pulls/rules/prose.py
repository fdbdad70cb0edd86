"""Markdown as its reader sees it: without code blocks, and without the comments that templates leave."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


@cache
def _block_parser() -> "MarkdownIt":
    # Every check loads this module, and few of them read Markdown.
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")


def blocks(markdown: str) -> "list[Token]":
    """Return the block tokens of a text. What is inside a paragraph is left unparsed."""
    return _block_parser().parse(markdown.removeprefix("\ufeff"))


def without_comments(text: str) -> str:
    """Return a text without its HTML comments. One that is never closed runs to the end."""
    return re.sub(r"<!--.*?(?:-->|\Z)", "", text, flags=re.S)


def spoken(markdown: str) -> str:
    """Return the paragraphs and list items, without headings, code, and tick boxes that are not ticked."""
    paragraphs = []
    in_heading = False
    for token in blocks(markdown):
        if token.type in ("inline", "html_block") and not in_heading:
            text = without_comments(token.content)
            if not text.startswith("[ ]"):
                paragraphs.append(text)
        in_heading = token.type == "heading_open"
    return "\n".join(paragraphs)
