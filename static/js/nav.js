// The sidebar is rendered once for all pages, so each page marks its own place in it.
export function markCurrentPage() {
  for (const link of document.querySelectorAll("#sidebar a.nav-item")) {
    const here = link.dataset.exact === undefined ? location.pathname.startsWith(link.pathname) : location.pathname === link.pathname;
    if (here) link.setAttribute("aria-current", "page");
  }
}
