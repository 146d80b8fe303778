"""What import-linter cannot see of the layout in docs/architecture.md."""

import re
import tomllib
from pathlib import Path

import pytest
from django.template import TemplateSyntaxError
from django.template.loader import get_template

ROOT = Path(__file__).parents[2]
APPS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["root_packages"]
INTERFACES = {"api", "management", "mcp", "sockets", "templatetags", "views"}


def matches(pattern, wanted):
    """`path:line` of each match, in the modules for which `wanted(part of the app)` holds."""
    return [
        f"{path.relative_to(ROOT)}:{number}"
        for app in APPS
        for path in (ROOT / app).rglob("*.py")
        if wanted(Path(path.relative_to(ROOT).parts[1]).stem)
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if re.search(pattern, line)
    ]


@pytest.mark.parametrize(
    ("pattern", "forbidden"),
    [
        (r"\.objects\b|\.save\(\)|update_fields|transaction\.atomic", INTERFACES.__contains__),
        (r"\.cursor\(|RawSQL|\.raw\(", lambda part: part not in ("sql", "migrations")),
    ],
    ids=["interfaces run no queries", "raw SQL is in sql.py"],
)
def test_queries_stay_in_their_part_of_an_app(pattern, forbidden):
    assert matches(pattern, lambda part: not forbidden(part))
    assert matches(pattern, forbidden) == []


def test_every_template_compiles():
    paths, broken = list((ROOT / "templates").rglob("*.html")), {}
    for name in (path.relative_to(ROOT / "templates").as_posix() for path in paths):
        try:
            get_template(name)
        except TemplateSyntaxError as error:
            broken[name] = str(error)
    assert paths
    assert broken == {}
