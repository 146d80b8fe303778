import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from channels_core.paths import Pattern, check_pattern, parse_path, parse_pattern, patterns_overlap
from control.lease_index import LeaseIndex, LeaseRow

names = st.text("ab*?", min_size=1, max_size=3).filter(lambda name: "**" not in name)
globs = st.lists(st.sampled_from(["a", "b", "*", "a*", "*b", "**"]), min_size=1, max_size=3)


def every(alphabet, longest):
    sizes = range(1, longest + 1)
    return [each for size in sizes for each in itertools.product(alphabet, repeat=size)]


WORDS = [f"{''.join(letters)}/" for letters in every("ab", 6)]
FILES = ["".join(f"{name}/" for name in path) for path in every(["a", "b", "ab"], 5)]


def matches(glob, candidates):
    """The reference: the glob as a regular expression, tried on every small path."""
    parts = (
        "(?:[^/]+/)*" if name == "**" else name.replace("*", "[^/]*").replace("?", "[^/]") + "/"
        for name in glob
    )
    return set(filter(re.compile("".join(parts)).fullmatch, candidates))


@settings(max_examples=400)
@given(names, names)
def test_two_names_overlap_exactly_when_some_name_fits_both(one, other):
    expected = bool(matches([one], WORDS) & matches([other], WORDS))
    assert patterns_overlap(Pattern("", (one,), False), Pattern("", (other,), False)) == expected


@settings(max_examples=600)
@given(globs, globs, st.booleans(), st.booleans())
def test_two_globs_overlap_exactly_when_some_path_fits_both(one, other, folder, other_folder):
    common = matches(one + ["**"] * folder, FILES) & matches(other + ["**"] * other_folder, FILES)
    leads_into = all(a == b != "**" for a, b in zip(one, other, strict=False))
    first, second = Pattern("", tuple(one), folder), Pattern("", tuple(other), other_folder)
    assert (
        patterns_overlap(first, second)
        == patterns_overlap(second, first)
        == (bool(common) or leads_into)
    )


@pytest.mark.parametrize(
    ("leased", "path"),
    [
        ("src/a.py", "./src//x/../a.py"),
        ("src/a.py", "SRC\\A.PY"),
        ("caf\u00e9.md", "cafe\u0301.md"),
        ("src", "src/deep/a.py"),
        ("conf.d", "conf.d/a.conf"),
        ("src/a.py", "src"),
        (".", "a.py"),
        ("src/a.py", "."),
        ("**/*.py", "a.py"),
        ("**/*.py", "src/"),
        ("src/*", "src/deep/a.py"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx"),
        ("/etc/hosts", "//etc/../etc/hosts"),
        ("C:\\Work", "c:/work/a.py"),
    ],
)
def test_a_lease_covers_a_path_however_it_is_spelled(leased, path):
    assert patterns_overlap(parse_pattern(check_pattern(leased)), parse_path(path))


@pytest.mark.parametrize(
    ("leased", "path"),
    [
        ("src", "src2/a.py"),
        ("*.py", "src/a.py"),
        ("**/*.py", "Makefile"),
        ("app/[id]/page.tsx", "app/i/page.tsx"),
        ("**", "/tmp/a.py"),
        ("**", "../a.py"),
        (".", ".."),
    ],
)
def test_a_lease_covers_no_more_than_it_names(leased, path):
    assert not patterns_overlap(parse_pattern(check_pattern(leased)), parse_path(path))


@given(st.lists(globs.map("/".join), max_size=8), globs.map("/".join))
def test_the_index_finds_every_lease_that_overlaps(targets, path):
    leases = [LeaseRow(1, "path", target, "a", False, 0, None, "", 0, "") for target in targets]
    expected = [lease for lease in leases if patterns_overlap(lease.claim, parse_path(path))]
    assert sorted(LeaseIndex(leases).overlapping(parse_path(path))) == sorted(expected)


def test_leases_on_different_kinds_of_file_do_not_collide():
    assert not patterns_overlap(parse_pattern("**/*.py"), parse_pattern("**/*.md"))
    assert not patterns_overlap(parse_pattern("**/*.py"), parse_pattern("docs/guide.md"))
    assert patterns_overlap(parse_pattern("**/*.py"), parse_pattern("docs"))


@pytest.mark.parametrize("pattern", ["", " ", "a\nb", "*.{ts,tsx}", "*.[ch]", "**/../a", "a" * 501])
def test_a_pattern_that_would_cover_less_than_meant_is_refused(pattern):
    with pytest.raises(ValueError, match=r"path|wildcards|follow"):
        check_pattern(pattern)
