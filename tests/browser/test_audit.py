import json
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from audit.export_format import verify_export
from tests.audit.transcripts.samples import FOLDER
from tests.browser.panes import expect_connection, pane


def seq_of(response):
    return response.json()["seq"]


def test_one_click_on_a_row_shows_verified_and_inferred_links(team, visit):
    goal = seq_of(team.send("owner", "lead", "goal", "Ship refunds"))
    team.send("lead", "backend", "instruction", "Build the endpoint", cites=goal)
    team.inbox("backend")
    seq = seq_of(team.send("backend", "tester", "instruction", "Test it"))
    stray = seq_of(team.send("frontend", "backend", "request", "Rename it"))
    page = visit(team, "viewer", "agents/backend/")
    page.locator(f"#m{seq}").get_by_role("link", name="On whose authority?").click()
    expect(page.locator("#trace h3")).to_have_text("Leads to a human's order (inferred)")
    expect(page.locator(".tie b")).to_have_text(["Inferred:", "Verified:"])
    expect(page.locator("#context [aria-current]")).to_contain_text("Test it")
    page.go_back()
    page.locator(f"#m{stray}").get_by_role("link", name="On whose authority?").click()
    expect(page.locator("#trace h3")).to_have_text("No authority")


def test_search_marks_matches_and_reads_times_in_the_viewers_zone(team, visit):
    team.send("lead", "backend", "instruction", "<img src=x> 환불을 처리")
    team.send("frontend", "backend", "info", "환불 화면")
    page = visit(team, "viewer", timezone_id="Asia/Seoul")
    page.get_by_role("link", name="Audit").click()
    page.wait_for_load_state()
    page.get_by_label("Text").fill("환불")
    page.get_by_label("Channel").select_option("upstream")
    in_seoul = datetime.now(UTC) + timedelta(hours=9)
    page.get_by_label("From").fill(f"{in_seoul - timedelta(hours=1):%Y-%m-%dT%H:%M}")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".hit .said-text")).to_have_text(["<img src=x> 환불을 처리"])
    expect(page.locator(".hit mark")).to_have_text("환불")
    page.wait_for_load_state()
    page.get_by_label("Until").fill(f"{in_seoul - timedelta(minutes=30):%Y-%m-%dT%H:%M}")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#hits")).to_contain_text("No match")


def test_a_redaction_leaves_an_open_page_with_its_quotes(team, visit):
    seq = seq_of(team.send("lead", "backend", "instruction", "Use hunter2"))
    team.send("backend", "lead", "answer", "Done", reply_to=seq)
    team.send("backend", "tester", "instruction", "See this", cites=seq)
    watching = visit(team, "viewer", "agents/backend/")
    expect(pane(watching, "downstream")).to_contain_text("hunter2")
    page = visit(team, "owner", f"audit/messages/{seq}/")
    page.get_by_role("button", name="Redact…").click()
    page.get_by_label("Reason").fill("A password")
    page.get_by_role("button", name="Redact permanently").click()
    expect(page.locator("#redaction")).to_contain_text("A password")
    expect(watching.locator(f"#m{seq} .redacted")).to_be_visible()
    expect(watching.locator(".panes")).not_to_contain_text("hunter2")
    assert "hunter2" not in watching.content() + page.content()


def test_an_export_shows_its_progress_and_is_saved_whole(team, visit):
    team.send("owner", "lead", "goal", "Ship refunds")
    page = visit(team, "viewer", "audit/export/")
    head = page.locator("#head").inner_text()
    for name in ("Messages (CSV)", "Full log (JSON Lines)"):
        page.locator("#exporting progress").evaluate("bar => bar.value = 0")
        with page.expect_download() as saving:
            page.get_by_role("link", name=name).click()
        assert page.locator("#exporting progress").evaluate("bar => bar.position") > 0.5
    assert saving.value.suggested_filename == f"{team.name}.jsonl"
    assert not verify_export(saving.value.path().read_text().splitlines(), head).fault


def test_an_export_after_signing_out_fails_and_saves_no_page(team, visit, expected_errors):
    expected_errors += ["ERR_FAILED", "401", "403"]
    page = visit(team, "viewer", "audit/export/")
    expect_connection(page, "live")
    page.context.clear_cookies()
    page.get_by_role("link", name="Messages (CSV)").click()
    expect(page.locator(".toast")).to_contain_text("nothing was saved")


def test_a_folder_is_previewed_corrected_imported_and_sorted_again(team, visit, tmp_path):
    folder = tmp_path / f"{team.name}-crew"
    (folder / "inboxes").mkdir(parents=True)
    for name, data in FOLDER.items():
        (folder / name).write_text(json.dumps(data))
    page = visit(team, "owner", "audit/import/")
    page.get_by_label("team folder").set_input_files(folder)
    expect(page.locator("#sorted")).to_contain_text("Peer directive 1")
    page.get_by_label("Supervisor of ann").select_option("bob")
    expect(page.locator("#sorted")).to_contain_text("No route 2")
    page.get_by_role("button", name="Import").click()
    page.wait_for_url(f"**/{folder.name}/audit/transcript/")
    expect(page.locator(".hit .badge.warn")).to_have_count(2)

    page.get_by_role("link", name="Edit the graph").click()
    page.get_by_label("Supervisor of ann").select_option("boss")
    expect(page.locator("#sorted")).to_contain_text("Peer directive 1")
    held = []
    page.route("**/sort/", lambda route: held.append(route))
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("progressbar", name="Saving the new team…")).to_be_visible()
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    page.wait_for_url(f"**/{folder.name}-sorted/audit/transcript/")
    page.locator("#nav-ann").click()
    expect(pane(page, "peer")).to_contain_text("Delivered without authority")
    expect(page.locator("#imported")).to_be_visible()
    expect(page.locator(".composer, #pausing")).to_have_count(0)
    pane(page, "peer").get_by_role("link", name="On whose authority?").click()
    expect(page.locator("#trace h3")).to_have_text("No authority in the messages")
