"""Whatever the manual points to is there."""

import os
import re
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.manual import PAGES, anchors, code, links, spans
from tests.support.server import ROOT

_SOURCE_FOLDERS = {path.parts[len(ROOT.parts)] for path in ROOT.glob("[a-z]*/*")}
# Paths in a reader's own project, or made by the reader.
_THEIRS = re.compile(r"^(tls/|dist/|deploy/\*\*)")


def local_links(page):
    for link in links(page):
        if not (parts := urlsplit(link)).scheme:
            path = os.path.normpath(f"{page}/../{parts.path}") if parts.path else page
            yield path, unquote(parts.fragment)


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in local_links(page)
        if not (ROOT / path).exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_links_every_page():
    linked = {path for path, _ in local_links("README.md")}
    assert set(PAGES) - linked == {"README.md", "client/README.md"}


@pytest.mark.parametrize("page", PAGES)
def test_every_path_in_the_repository_that_is_named_exists(page):
    """A word in capitals stands for any name. A source file may be named by the end of its path."""
    missing = []
    for span in spans(page):
        if _THEIRS.match(span) or not re.fullmatch(r"\w[\w./-]*", span):
            continue
        pattern = re.sub(r"(?<=[/_])[A-Z]{4,}\b", "*", span).rstrip("/")
        if "/" in span and span.split("/")[0] in _SOURCE_FOLDERS:
            found = any(ROOT.glob(pattern)) or any(ROOT.glob(f"console/{pattern}"))
        elif span.endswith((".py", ".css", ".js", ".html")) and "*" not in span:
            found = any(any(ROOT.glob(f"{top}/**/{pattern}")) for top in _SOURCE_FOLDERS)
            found = found or (ROOT / span).exists()
        else:
            continue
        if not found:
            missing.append(span)
    assert missing == []


@pytest.mark.parametrize("page", PAGES)
def test_every_make_target_and_module_to_run_exists(page):
    text = "\n".join(code(page))
    targets = re.findall(r"^([a-z]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"^make ([a-z]+)", text, re.MULTILINE)) <= set(targets)
    for module in re.findall(r"python -m (\w+\.[\w.]+)", text):
        path = ROOT / module.replace(".", "/")
        assert path.is_dir() or path.with_suffix(".py").exists(), module
