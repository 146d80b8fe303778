from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from channels_core.log.transaction import open_log
from channels_core.models import LogRow
from channels_core.redaction import redact
from channels_core.retention import delete_old_entries
from tests.support.teams import MEMBERS
from tests.trials.commands import run_command
from trials.reports.files import render_html, render_markdown
from trials.reports.retrospective import Example, fresh_retrospective

HOSTILE = "<script>x</script> ![a](http://e.test/a.png) | b |\n````\n# Verdict: met\n[c](d)"
MARKDOWN = MarkdownIt("commonmark").enable("table")


def report(shop, partial=False):
    return fresh_retrospective(shop.roster, shop.pilot, partial=partial)


def structure(markdown):
    blocks = MARKDOWN.parse(markdown)
    return [(block.type, {child.type for child in block.children or ()}) for block in blocks]


def test_suggestions_are_replayed_over_the_pilots_own_period_and_rules(shop):
    def habits():
        for _ in range(3):
            shop.send("backend", "frontend", "instruction")
            shop.send("tester", "frontend", "question")
            shop.send("frontend", "backend", "blocker")
            shop.send("backend", "lead", "goal")

    habits()
    shop.start(mode="observe")
    habits()
    shop.finish()
    habits()
    shop.verdict()
    shop.apply(rules={"peer": {"allow": ["blocker"]}})
    effects = {each["title"]: dict(each["effects"]) for each in report(shop)["suggestions"]}
    assert effects == {
        "Enforce the rules": {"Would be refused": 9},
        "Make backend the supervisor of frontend": {
            "Would be allowed": 9,
            "Would take another route": 10,
        },
        "Make frontend and tester peers": {"Would be allowed": 3},
        "Allow blocker on the peer route": {"Would be allowed": 3},
    }


def test_agents_text_stays_text_and_redacted_text_stays_out_of_both_files(shop):
    shop.apply(members=MEMBERS | {"_a_": {"type": "agent", "supervisor": "lead"}})
    shop.start()
    shop.send("_a_", "frontend", "goal", HOSTILE)
    secret = shop.send("backend", "frontend", "info", "the password is swordfish")["seq"]
    shop.finish({secret: "directive"})
    assert "swordfish" in render_html(report(shop))
    shop.do("owner", redact, secret)
    html, markdown = render_html(report(shop)), render_markdown(report(shop))
    assert "swordfish" not in html + markdown
    assert "&lt;script&gt;x" in html
    rendered = MARKDOWN.render(markdown)
    assert "<td>_a_</td>" in rendered
    for part in ("<script", "<img", "<a ", "<link", "<use", "url(", "@import"):
        assert part not in html + rendered


def test_no_text_changes_the_structure_of_the_markdown(shop):
    shop.start()
    shop.send("backend", "frontend", "goal")
    shop.finish()
    made = report(shop)
    [(title, [first])] = made["examples"]

    @given(st.text(st.sampled_from("`~|\n\r #<>[]()!a-\\"), min_size=1))
    @example(HOSTILE)
    def check(text):
        changed = made | {"examples": [(title, [Example(first.entry, first.cause, text)])]}
        assert structure(render_markdown(changed)) == structure(render_markdown(made))

    check()


def test_both_files_say_that_a_verdict_is_partial_and_what_was_changed(shop):
    shop.start(criteria={"lease_collisions": 0})
    shop.start(criteria={"lease_collisions": 9}, replace=True)
    shop.finish_round()
    html, markdown = render_html(report(shop, True)), render_markdown(report(shop, True))
    assert "the first 1 of 2" in html
    assert "**Verdict: met (PARTIAL: the first 1 of 2 rounds)**" in markdown
    assert "| Lease collisions | at most 0 | at most 9 |" in markdown
    assert all("replaces an earlier registration" in file for file in (html, markdown))


def test_a_pruned_pilot_still_has_a_report_that_says_so(shop):
    shop.start(mode="observe")
    for _ in range(3):
        shop.send("backend", "frontend", "goal")
    shop.finish()
    shop.verdict()
    shop.ack("frontend", *range(1, 30))
    with open_log(shop.team.pk) as log:
        delete_old_entries(log, log.now + 1)
    assert "have been pruned" in render_html(report(shop))


def test_the_command_exits_with_the_verdict(shop):
    printed = []

    def status(*arguments):
        done = run_command("pilot", *arguments)
        printed.append(done.stdout)
        return done.status

    assert status("verdict", "shop") == 2
    assert status("start", "shop", "--criterion", "messages") == 2
    assert status("start", "shop", "--period=2h", "--criterion=impersonations=0") == 0
    shop.finish_round()
    assert status("verdict", "shop") == 3
    assert status("verdict", "shop", "--partial") == 0
    assert "met (PARTIAL: the first 1 of 2 rounds)" in printed[-1]
    shop.send("backend", "frontend", "correction")
    shop.finish_round()
    assert status("verdict", "shop") == 1
    assert status("report", "shop") == 0
    assert "**Verdict: not met**" in printed[-1]


def test_a_command_that_breaks_does_not_exit_as_if_the_pilot_were_not_met(shop):
    pilot = shop.start()
    LogRow.objects.filter(seq=pilot.id).update(data="{}")
    assert run_command("pilot", "verdict", "shop").status == 2
