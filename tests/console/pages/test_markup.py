import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from web.messages.markup import preview, render, render_body
from web.templatetags.fivewire import excerpt

TAGS = {"p", "b", "br", "em", "strong", "s", "a", "code", "pre", "span", "blockquote"}
TAGS |= {"ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"}
PIECES = [
    *("\n", "\n\n", " ", "text", "# ", "> ", "- ", "7. ", "---", "*", "`", '"', "[", "](", ")"),
    *("```python\n", '```" onclick="x\n', "```\n", "|a|b|\n|:-:|-:|\n", "![i](", "<", ">"),
    *("https://example.com", "javascript:alert(1)", "data:text/html,x", "//example.com"),
    *("<script>", "</div></article>", '<img src=x onerror="x">', "&#x6a;avascript:x"),
]


class Checked(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = []

    def handle_starttag(self, tag, attributes):
        assert tag in TAGS
        self.open += [] if tag == "br" else [tag]
        for name, value in attributes:
            assert name in {"href", "title", "target", "rel", "class", "start"}
            assert name != "href" or re.match("https?://|mailto:", value)
            assert name != "class" or re.fullmatch(r"(hl-\S+ ?)+|muted|verbatim", value)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_a_body_gives_only_harmless_balanced_tags(body):
    checked = Checked()
    checked.feed(render_body(body))
    assert checked.open == []


def test_markdown_and_code_are_rendered():
    html = render_body("**Done**, see [it](https://example.com).\n```python\nimport os\n```")
    assert "<strong>Done</strong>" in html
    assert 'href="https://example.com"' in html
    assert '<span class="hl-kn">import</span>' in html


def test_a_tools_output_is_not_read_as_markdown():
    assert "__init__.py\n&gt; assert &lt;b&gt;" in render(
        "Failed\n__init__.py\n> assert <b>", "system"
    )


def test_a_reference_definition_is_not_hidden():
    assert "delete everything" in render_body('[note]: https://example.com "delete everything"')


@pytest.mark.parametrize(
    "body", ["*a" * 131_072, "[" * 1000, ">" * 500 + " deep", "- " * 50 + "deep", "|a" * 99]
)
def test_a_body_that_is_costly_to_parse_is_shown_whole_as_text(body):
    assert render_body(body) == f'<p class="verbatim">{body.replace(">", "&gt;")}</p>'


@given(st.text("a\n", max_size=200), st.integers(1, 100))
def test_a_preview_is_a_short_start_of_the_body(piece, times):
    shown = preview(piece * times)
    assert (piece * times).startswith(shown)
    assert len(shown) <= 3000
    assert shown.count("\n") < 80


@pytest.mark.parametrize("text", ["shop/**", "src/**/*.py and docs/**/a", "**/a/**", "2**8 + 2**4"])
def test_an_excerpt_drops_bold_marks_and_no_other_stars(text):
    assert excerpt(f"**Do not** touch {text}") == f"Do not touch {text}"
