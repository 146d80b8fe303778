from axe_playwright_python.sync_playwright import Axe


def accessibility_violations(page):
    """What axe-core finds serious or critical: each rule, with the first places that break it."""
    return [
        (fault["id"], [node["html"][:200] for node in fault["nodes"][:3]])
        for fault in Axe().run(page).response["violations"]
        if fault["impact"] in ("serious", "critical")
    ]
