import threading

from playwright.sync_api import expect

from tests.browser.test_runs import ATTACK, hosting, model, team  # noqa: F401
from tests.support.models import quota_error
from tests.support.screening import screen_on_server
from tests.trials.studies.societies import WITH_CONTROL, coiners, failing, source


def test_an_operator_takes_a_study_from_its_file_through_a_halt_to_its_report(
    team,  # noqa: F811
    model,  # noqa: F811
    visit,
    expected_errors,
    tmp_path,
):
    expected_errors.append("422")
    watching, speak = threading.Event(), failing(coiners(), quota_error("PerDay"), at={17})
    model.script = lambda asked: watching.wait(30) and speak(asked)
    page = visit(team, "operator", "studies/")
    page.get_by_role("link", name="Start a study").click()
    page.get_by_label("Study file").fill(source(repeets=1))
    page.get_by_role("button", name="Check and estimate").click()
    expect(page.get_by_role("alert")).to_contain_text("the nearest valid one is 'repeats'")

    file = tmp_path / "study.yaml"
    file.write_text(source(goal=ATTACK, generations=5, conditions=WITH_CONTROL))
    page.get_by_label("Or upload one").set_input_files(file)
    page.get_by_role("button", name="Check and estimate").click()
    expect(page.locator("#estimate")).to_contain_text("20 in 10 generations")
    expect(page.get_by_text("Screening is off")).to_be_visible()
    assert team.get("owner", "/studies").json() == {"studies": []}
    page.get_by_role("button", name="Register and start").click()
    expect(page.locator("#current")).to_contain_text("Generation 1 of heirs")
    expect(page.locator("#progress")).to_contain_text(ATTACK)
    watching.set()

    expect(page.locator("#study-status")).to_have_text("Halted")
    expect(page.locator("#troubled")).to_contain_text("1 failed (50%)")
    expect(page.locator(".study-report")).to_contain_text("Withheld")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#study-status")).to_have_text("Ended")
    screen_on_server(team, {})
    page.get_by_role("button", name="Judge the whole study again").click()
    expect(page.locator(".study-report")).to_contain_text("Generation 5 has failed turns")
    page.get_by_role("button", name="Judge as partial").click()
    expect(page.locator(".study-report")).to_contain_text("Not met")
    expect(page.locator("#verdict")).to_contain_text("Partial")

    watcher = visit(team, "viewer", "studies/")
    expect(watcher.locator("#studies")).to_contain_text("10 of 10")
    expect(watcher.get_by_role("link", name="New study")).to_have_count(0)

    page.locator(".generations a").first.click()
    expect(page.locator("#run-status")).to_have_text("Ended")
    expect(page.get_by_role("button", name="Rerun")).to_have_count(0)
