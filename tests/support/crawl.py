"""Finding a team's pages by following their links."""

import re
from html import unescape
from urllib.parse import urlsplit

from django.urls import resolve


def crawl(get, team, first=()):
    """The first address found for each view that gives a page. `get(path)` returns a response."""
    home = f"/teams/{team}/"
    waiting = {path: home + path for path in first} | {"overview": home}
    seen, pages = set(waiting), {}
    while waiting:
        name = next(iter(waiting))
        path = waiting.pop(name)
        page = get(path).raise_for_status()
        if "data-socket" not in page.text:  # a download or a fragment
            continue
        pages[name] = path
        for link in map(unescape, re.findall(rf'<a [^>]*href="({home}[^"#]*)', page.text)):
            view = resolve(urlsplit(link).path).url_name
            if view not in seen and view != "export_file":  # which would read the whole log
                seen.add(view)
                waiting[view] = link
    return pages
