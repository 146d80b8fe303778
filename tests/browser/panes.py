"""Looking at an agent page."""

from playwright.sync_api import expect

CHANNELS = ["upstream", "downstream", "sideways", "peer", "alert"]


def expect_connection(page, state):
    expect(page.locator("body")).to_have_attribute("data-link", state)


def open_agent_page(visit, team, agent="backend", **options):
    page = visit(team, "owner", f"agents/{agent}/", **options)
    expect_connection(page, "live")
    return page


def pane(page, channel):
    return page.locator(f"[data-channel={channel}]")


def seqs(page, channel):
    rows = pane(page, channel).locator(".row")
    return rows.evaluate_all("rows => rows.map(row => Number(row.dataset.seq))")


def scroll(page, channel, from_end):
    pane(page, channel).locator(".scroller").evaluate("(e, y) => { e.scrollTop = y }", from_end)


def flood(team, count):
    messages = [{"to": "backend", "kind": "info", "body": f"note {n}"} for n in range(count)]
    response = team.post("frontend", "/messages/batch", {"messages": messages})
    return [verdict["seq"] for verdict in response.json()["results"]]
