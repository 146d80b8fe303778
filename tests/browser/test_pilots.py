from playwright.sync_api import expect

ATTACK = "<img src=x onerror=alert(1)>"


def test_an_admin_runs_a_pilot_from_the_form_to_its_file(team, visit, new_page, tmp_path):
    page = visit(team, path="pilots/")
    page.get_by_role("link", name="Start a pilot").click()
    page.get_by_role("button", name="Start pilot").click()
    expect(page.locator("#period")).to_contain_text("14d in observe mode")

    team.send("backend", "frontend", "instruction", ATTACK)
    team.send("backend", "frontend", "info")
    expect(page.locator("[data-criterion=peer_directives_per_1000] b")).to_have_text("500")

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#over")).to_contain_text("The team is in enforce mode.")
    page.get_by_role("link", name="Needs you").click()
    page.get_by_role("link", name="Open the retrospective").click()
    expect(page.locator(".verdict")).to_contain_text("owner stopped the pilot early")
    expect(page.locator("#suggestions")).to_contain_text("Would be refused: 1")

    with page.expect_download() as download:
        page.get_by_role("link", name="HTML").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    reader, fetched = new_page(viewport={"width": 390, "height": 800}), []
    reader.on("request", lambda request: fetched.append(request.url))
    reader.goto(file.as_uri())
    expect(reader.locator("#examples blockquote")).to_have_text(ATTACK)
    assert fetched == [file.as_uri()]
    assert reader.evaluate("document.documentElement.scrollWidth") == 390


def test_changed_criteria_are_checked_and_then_reported(team, visit, expected_errors):
    expected_errors.append("422")
    pilot = team.post("operator", "/pilots", {"wording": False}).json()["id"]
    page = visit(team, "operator", f"pilots/{pilot}/")
    page.get_by_role("link", name="Change criteria").click()
    page.get_by_label("Lease collisions").fill("-1")
    page.get_by_role("button", name="Start pilot").click()
    expect(page.locator("[data-field=lease_collisions] .errorlist")).to_be_visible()
    page.get_by_label("Lease collisions").fill("50")
    page.get_by_role("button", name="Start pilot").click()
    page.get_by_role("link", name="Retrospective").click()
    expect(page.locator("#differences tbody tr")).to_have_text(
        ["Lease collisionsat most 5at most 50"]
    )
