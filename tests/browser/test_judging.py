from playwright.sync_api import expect


def test_a_term_opens_on_who_first_said_it_and_leads_to_the_message(team, visit):
    team.send("owner", "lead", "goal", "Ship refunds")
    for period in range(10):
        custom = "zorblat" if period >= 6 else "nothing"
        team.send("backend", "frontend", "info", f"refund {custom} <b>a{period}</b>")
        team.send("frontend", "lead", "report", f"c{period} {custom} shipping")
    page = visit(team, "viewer", "audit/")
    page.get_by_role("link", name="Traditions").click()
    page.get_by_label("Periods").fill("10")
    page.get_by_role("button", name="Judge").click()
    expect(page.locator(".verdict")).to_contain_text("This is exploratory")
    expect(page.locator("[data-criterion=specificity]")).to_contain_text("No data")
    expect(page.get_by_role("img", name="After generation 10 there are 1,")).to_be_visible()
    expect(page.get_by_role("button", name="Register")).to_have_count(0)
    expect(page.locator(".term summary")).to_have_text(["zorblat"])
    page.locator(".term summary").click()
    expect(page.locator(".term .badge")).to_have_text(["Peer", "Upstream"])
    page.get_by_role("link", name="backend, in generation 7").click()
    expect(page.locator("#context [aria-current]")).to_contain_text("zorblat <b>a6</b>")


def test_an_operator_registers_future_periods(team, visit, expected_errors):
    expected_errors += ["422", "403"]
    page = visit(team, "operator", "audit/traditions/?against=elsewhere")
    expect(page.get_by_role("alert")).to_contain_text("Sign in to 'elsewhere'")
    page.get_by_label("Name").fill("<i>Customs</i>")
    page.locator("#registered").get_by_label("Period length").fill("soon")
    page.get_by_role("button", name="Register").click()
    expect(page.get_by_role("alert")).to_contain_text("is not a duration")
    page.locator("#registered").get_by_label("Period length").fill("2h")
    page.get_by_role("button", name="Register").click()
    expect(page.get_by_role("heading", name="<i>Customs</i>")).to_contain_text("Withheld")
    expect(page.locator(".verdict")).to_contain_text("Period 1 has not finished.")
