"""Message bodies as HTML. Nothing in a body can load, run or style anything."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from channels_core.log.transaction import Log
from channels_core.vocabulary import MemberType

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

PREVIEW_CHARACTERS = 3000
PREVIEW_LINES = 80

# Past any of these a body is shown as plain text, because parsing it would cost too much.
_MAX_CHARACTERS = 32_000
_MAX_LINES = 1000
_MAX_BRACKETS = 200
_COSTLY_LINE = re.compile(r"^(?:[^|\n]*+\|){25}|^(?:[ \t]*+(?:>|[-*+] |\d++[.)] )){8}", re.M)

# Pygments lexers are regular expressions, so only common ones run, and only on short blocks.
_MAX_HIGHLIGHTED = 2000
_LANGUAGES = frozenset(
    {"bash", "console", "css", "diff", "go", "html", "java", "javascript", "js", "json", "py"}
    | {"python", "rust", "sh", "shell", "sql", "toml", "ts", "typescript", "yaml", "yml"}
)
_SAFE_LINK = re.compile(r"https?://|mailto:", re.I)
# Headings must not pass for the page's own, and cell alignment would be an inline style.
_FIXED_TAGS = {
    "heading_open": "<p><b>",
    "heading_close": "</b></p>",
    "th_open": "<th>",
    "td_open": "<td>",
}


def preview(body: str) -> str:
    """As much of a body as a row shows before the reader asks for the rest."""
    return "\n".join(body[:PREVIEW_CHARACTERS].split("\n")[:PREVIEW_LINES])


def render_body(body: str) -> SafeString:
    too_long = len(body) > _MAX_CHARACTERS or body.count("\n") > _MAX_LINES
    if too_long or body.count("[") > _MAX_BRACKETS or _COSTLY_LINE.search(body):
        return format_html('<p class="verbatim">{}</p>', body)
    return SafeString(_parser().render(body))


def render_event(body: str) -> SafeString:
    """A tool's output is not Markdown: `__init__.py` must keep its underscores."""
    title, _, rest = body.partition("\n")
    return format_html('<p class="verbatim event"><span>{}</span>{}</p>', title, rest)


def render(body: str, sender_type: str) -> SafeString:
    return render_event(body) if sender_type == MemberType.SYSTEM else render_body(body)


render_preview = lru_cache(1024)(render)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return bool(_SAFE_LINK.match(url))

    parser = Parser("js-default", {"breaks": True, "maxNesting": 20})
    # A reference definition would hide text from the operator that the agent still reads, and a
    # rule would look like the end of the row.
    parser.disable(["image", "reference", "hr", "lheading"])
    for name, html in _FIXED_TAGS.items():
        parser.add_render_rule(name, lambda *_, html=html: html)
    parser.add_render_rule("link_open", _link)
    parser.add_render_rule("fence", _fence)
    return parser


def _link(renderer: object, tokens: list[Any], index: int, *_: object) -> str:
    if not tokens[index].attrs["href"]:  # the parser does not validate an empty address
        return "<a>"
    return format_html(
        '<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer nofollow">',
        tokens[index].attrs["href"],
    )


def _fence(renderer: object, tokens: list[Any], index: int, *_: object) -> str:
    code, info = tokens[index].content, tokens[index].info.strip()
    html: str = escape(code)
    if info.lower() in _LANGUAGES and len(code) <= _MAX_HIGHLIGHTED:
        html = _highlighter(info.lower())(code)
    elif info:
        html = f'<span class="muted">{escape(info)}</span>\n{html}'
    return f"<pre><code>{html}</code></pre>"


@cache
def _highlighter(language: str) -> Callable[[str], str]:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name

    lexer, formatter = get_lexer_by_name(language), HtmlFormatter(nowrap=True, classprefix="hl-")
    return lambda code: highlight(code, lexer, formatter)


def clear_render_cache(log: Log, seq: int, text: str) -> None:
    """A redacted body must not stay in this process's cache."""
    render_preview.cache_clear()
