import gettext
import shutil
import subprocess
import sys

import polib
import pytest

from tests.support.server import ROOT
from tests.support.services import missing

KOREAN = "console/locale/ko/LC_MESSAGES"
DOMAINS = ["django", "djangojs"]


def sentences(path):
    return {(entry.msgctxt, entry.msgid) for entry in polib.pofile(path) if not entry.obsolete}


@pytest.mark.parametrize("domain", DOMAINS)
def test_every_marked_sentence_is_in_the_catalogue(domain, tmp_path):
    shutil.which("xgettext") or missing("GNU gettext")
    others = shutil.ignore_patterns(
        ".*", "__pycache__", "tests", "client", "training", "*.s*tensors"
    )
    copy = shutil.copytree(ROOT, tmp_path / "copy", ignore=others)
    gather = ["manage.py", "makemessages", "--locale", "ko", "--domain", domain]
    subprocess.run([sys.executable, *gather], cwd=copy, check=True, capture_output=True)
    path = f"{KOREAN}/{domain}.po"
    assert sentences(copy / path) == sentences(ROOT / path), "run `make translations`"


@pytest.mark.parametrize("domain", DOMAINS)
def test_every_sentence_is_translated_and_compiled(domain):
    catalogue = polib.pofile(ROOT / KOREAN / f"{domain}.po")
    untranslated = [entry.msgid for entry in catalogue if not entry.translated()]
    assert not untranslated, f"translate these in {KOREAN}/{domain}.po, and delete `#, fuzzy`"
    compiled = gettext.translation(domain, ROOT / "console/locale", ["ko"])
    for entry in catalogue:
        key = f"{entry.msgctxt}\x04{entry.msgid}" if entry.msgctxt else entry.msgid
        assert compiled.gettext(key) == (entry.msgstr or entry.msgstr_plural[0])


def test_a_korean_browser_gets_korean_pages_and_an_english_api(team, as_):
    korean = {"Accept-Language": "ko-KR,ko;q=0.9"}
    assert '<html lang="ko">' in as_("viewer").get("", headers=korean).text
    refusal = team.server.call(team.tokens["owner"], "POST", "/members/nobody/pause", korean)
    assert "has no member named" in refusal.json()["detail"]
