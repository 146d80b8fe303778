"""The manual as a Markdown parser reads it: its examples, links, headings and names."""

import re
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.support.server import ROOT

PAGES = [
    "README.md",
    "CONTRIBUTING.md",
    "client/README.md",
    *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md")),
]


class Example(NamedTuple):
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


@cache
def _blocks(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text())


def examples(page):
    return [
        Example(page, block.map[0] + 1, block.info, block.content)
        for block in _blocks(page)
        if block.type in ("fence", "code_block")
    ]


def find_example(page, words):
    found = [example for example in examples(page) if words in example.text]
    assert len(found) == 1, f"{len(found)} examples in {page} contain {words!r}"
    return found[0]


def spans_by_passage(page):
    """The code spans of each paragraph, list item or table cell."""
    return [
        [token.content for token in block.children if token.type == "code_inline"]
        for block in _blocks(page)
        if block.type == "inline"
    ]


def spans(page):
    return [span for passage in spans_by_passage(page) for span in passage]


def code(page):
    """Each code span, and each line of an example."""
    return spans(page) + [line for one in examples(page) for line in one.text.splitlines()]


def links(page):
    return [
        token.attrs.get("href") or token.attrs["src"]
        for block in _blocks(page)
        for token in block.children or ()
        if token.type in ("link_open", "image")
    ]


def anchors(page):
    """As GitHub makes them from the headings."""
    blocks = _blocks(page)
    headings = [blocks[n + 1] for n, block in enumerate(blocks) if block.type == "heading_open"]
    titles = ("".join(token.content for token in heading.children) for heading in headings)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}
