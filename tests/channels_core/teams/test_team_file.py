import pytest
from hypothesis import given
from hypothesis import strategies as st

from channels_core.errors import Rejected
from channels_core.teams.spec import TeamSpec
from channels_core.teams.team_file import read_team, write_team
from channels_core.validation import parse

FILE = """\
team: shop
mode: observe
members:
  owner: {type: human, role: admin}
  lead: {type: agent, supervisor: owner}
  백엔드: {type: agent, supervisor: lead}
limits: {overdue_after: 90s}
"""


@pytest.mark.parametrize(
    "saved",
    [
        FILE.encode("utf-8-sig"),
        FILE.encode("utf-16"),
        FILE.replace("\n", "\r\n").encode(),
        FILE.replace("\n", "\n\n").encode(),
        ("---\n# our team\n" + FILE + "rules:\n").encode(),
        FILE.replace("type: agent", "Type: AGENT").replace("mode: o", "Mode: O").encode(),
        FILE.replace("supervisor: lead", "supervisor: Lead").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    assert read_team(saved) == read_team(FILE)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (FILE.replace("supervisor: lead", "supervsor: lead"), "'supervsor'.*'supervisor'"),
        (FILE + "limit: {}", "'limit'.*'limits'"),
        (FILE + "rules: {per: {}}", "'per'.*'peer'"),
        (FILE.replace("observe", "watch"), "mode.*'watch'"),
        (FILE.replace("90s", "90"), "overdue_after.*duration"),
        (FILE.replace("supervisor: lead", "supervisor: leed"), "'leed'.*'lead'"),
        (FILE.replace("supervisor: owner", "supervisor: 백엔드"), "cycle"),
        (FILE.replace("백엔드", "lead"), "line 6.*duplicate"),
        (FILE.replace("백엔드", "Owner"), "look alike"),
        (FILE.replace("백엔드", "FiveWire"), "reserved"),
        (FILE.replace("백엔드", "<b>x</b>"), "not a name"),
        (FILE.replace("supervisor: lead", "role: admin"), "only a human has a role"),
        (FILE.replace("supervisor: lead", "collaborators: [lead]"), "type human"),
        (FILE + "rules: {peer: {allow: [correction]}}", "cannot be allowed"),
        (FILE + "rules: {report: {allow: [event]}}", "cannot be allowed"),
        (FILE + "rules: {reply: {allow: [info]}}", "cannot be widened"),
        (FILE + "rules: {steer: {deny: [correction]}}", "cannot be denied"),
        (FILE.replace("  lead", "\tlead"), "line 5"),
        ("", "empty"),
        ("- a list", "keys and values"),
        (FILE.encode("cp949"), "not valid YAML"),
        ("a: " + "[" * 5000, "nested"),
        ("a: &a [*a]", "expands"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "expands",
        ),
        ("#" * 2**21, "1 MiB"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_wrong_file_is_refused_with_the_cause(wrong, cause):
    with pytest.raises(Rejected, match=cause):
        read_team(wrong)


@given(
    name=st.sampled_from(["no", "null", "007", "1e3", "2027-01-02", "परीक्षक", "a.b"]),
    about=st.text(max_size=40),
    collaborators=st.sampled_from([None, [], ["owner"]]),
)
def test_an_exported_team_reads_back_the_same(name, about, collaborators):
    agent = {"type": "agent", "about": about, "collaborators": collaborators}
    members = {"owner": {"type": "human"}, name: agent}
    spec = parse(
        TeamSpec, {"team": name, "members": members, "rules": {"peer": {"deny": ["info"]}}}
    )

    assert read_team(write_team(spec).encode()) == spec


@given(cut=st.integers(0, len(FILE)), inserted=st.text("&*!:-[]{}#'\"%|>?\n\0 x1", max_size=6))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(cut, inserted):
    try:
        outcome = read_team(FILE[:cut] + inserted + FILE[cut:]).team
    except Rejected as rejection:
        outcome = rejection.detail
    assert outcome
