// What every page does: menus, dialogs, copy boxes, confirmations, local times and failed actions.
import "./busy.js";
import { markCurrentPage } from "./nav.js";
import { showTimes } from "./times.js";
import { causeOf, toast } from "./toasts.js";

async function copy(button) {
  const source = button.closest(".copy").querySelector("code, pre");
  try {
    await navigator.clipboard.writeText(source.textContent);
    toast(gettext("Copied."), "ok");
  } catch {
    // Browsers keep the clipboard from plain-HTTP pages on other hosts.
    getSelection().selectAllChildren(source);
    toast(gettext("Selected. Press Ctrl+C or ⌘C to copy it."), "ok");
  }
}

function showDrawer(open) {
  document.getElementById("sidebar")?.classList.toggle("open", open);
  document.querySelector(".drawer-toggle")?.setAttribute("aria-expanded", open);
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target) || target.closest(".menu-items button")) menu.open = false;
  }
  if (!target.closest("#sidebar") || target.closest("[aria-haspopup], [data-palette]")) showDrawer(Boolean(target.closest(".drawer-toggle")));
  const button = target.closest("[data-copy], [data-open], [data-close]");
  if (button?.matches("[data-copy]")) copy(button);
  if (button?.matches("[data-open]")) document.getElementById(button.dataset.open).showModal();
  if (button?.matches("[data-close]")) {
    button.closest("dialog")?.close();
    button.closest(".toast")?.remove();
  }
});

// After a decision the next item slides under the pointer, where a double click would decide it too.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(":is(.need, .incident, .banner, .overlay) button")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  showDrawer(false);
  for (const menu of document.querySelectorAll(".menu[open]")) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  // A page may have changed its address since it was loaded.
  if (event.target.matches("[data-languages]")) event.target.elements.next.value = location.pathname + location.search;
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (!detail.successful && !detail.elt.matches(".composer")) toast(causeOf(detail.xhr));
});
document.addEventListener("htmx:afterSwap", () => showTimes(document));

showTimes(document);
markCurrentPage();
document.querySelector(".tree [aria-current]")?.scrollIntoView({ block: "nearest" });
// On a phone the last tabs lie off screen.
for (const tab of document.querySelectorAll(".tabs > [aria-current]")) {
  const row = tab.parentElement;
  row.scrollLeft += Math.max(tab.getBoundingClientRect().right - row.getBoundingClientRect().right + 16, 0);
}
