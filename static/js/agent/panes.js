// The agent page: five panes, which of them is expanded, and the keys.
import { setReplyTo } from "../composer.js";
import { isComposing, isField, shortcutOf } from "../keys.js";
import { watchPanes } from "../live/socket.js";
import { Pane } from "./pane.js";
import { keepUnread } from "./unread.js";

const grid = document.querySelector(".panes");
const panes = [...grid.querySelectorAll("[data-channel]")].map((element) => new Pane(element));
const paneNamed = (channel) => panes.find((pane) => pane.channel === channel);
const paneOf = (element) => panes.find((pane) => pane.element.contains(element));
const urlOf = (pane) => grid.dataset.url + (pane ? `${pane.channel}/${pane.query}` : "");
const KEYS = { u: "upstream", d: "downstream", s: "sideways", p: "peer", a: "alert" };

const cursors = { sideways: Number(grid.dataset.cursor), traffic: Number(grid.dataset.cursor) };
const screened = { sideways: Number(grid.dataset.screened), traffic: Number(grid.dataset.screened) };
let expanded = paneOf(grid.querySelector(".expanded"));

function show(chosen) {
  expanded = chosen;
  for (const pane of panes) {
    pane.element.classList.toggle("expanded", pane === chosen);
    pane.find(".expand").href = urlOf(pane === chosen ? null : pane);
    const current = pane === (chosen ?? paneNamed("sideways"));
    document.querySelector(`[data-tab=${pane.channel}]`).ariaCurrent = current ? "true" : null;
  }
  for (const pane of panes) pane.refresh();
}

function expand(pane) {
  if (pane !== expanded) history.pushState(null, "", urlOf(pane));
  show(pane);
}

function focusIn(pane, selector) {
  if (!pane.element.offsetParent) expand(pane);
  pane.find(selector)?.focus();
}

const startCorrection = () => focusIn(paneNamed("sideways"), "textarea");

document.addEventListener("click", (event) => {
  const control = event.target.closest(".expand, [data-tab], [data-answer]");
  if (!control || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  const { tab, answer: seq, composer, about } = control.dataset;
  if (seq) {
    const form = document.getElementById(composer);
    setReplyTo(form, seq, about);
    focusIn(paneOf(form), "textarea");
  } else if (tab) expand(paneNamed(tab));
  else expand(paneOf(control) === expanded ? undefined : paneOf(control));
});

document.addEventListener("keydown", (event) => {
  const key = shortcutOf(event);
  const within = paneOf(event.target);
  const pane = within ?? expanded ?? paneNamed("sideways");
  if (within && isField(event.target) && event.key === "Escape" && !isComposing(event)) return pane.scroller.focus();
  if (key in KEYS) focusIn(paneNamed(KEYS[key]), ".scroller");
  else if (key === "c") startCorrection();
  else if (key === "e") expand(pane === expanded ? undefined : pane);
  else if (key === "Escape") expand(undefined);
  else if (key !== "/") return;
  else if (pane.find(".pane-filter").hidden) pane.find(".filter-toggle").click();
  else pane.find("[name=q]").focus();
  event.preventDefault();
});

// The command palette comes here by this address.
function followHash() {
  if (location.hash !== "#correct") return;
  history.replaceState(null, "", urlOf(expanded));
  startCorrection();
}

grid.addEventListener("filtered", () => {
  history.replaceState(null, "", urlOf(expanded));
  show(expanded);
});
addEventListener("popstate", () => show(paneNamed(location.pathname.slice(grid.dataset.url.length, -1))));
addEventListener("hashchange", followHash);
addEventListener("resize", () => show(expanded));
document.addEventListener("visibilitychange", () => show(expanded));

watchPanes({
  hello: () => ({
    agent: grid.dataset.agent,
    cursor: Math.min(...Object.values(cursors)), // a pane ignores rows that it already has
    screened: Math.min(...Object.values(screened)),
    filters: Object.fromEntries(panes.map((pane) => [pane.channel, pane.filter])),
  }),
  opened: () => panes.forEach((pane) => pane.askAgain()),
  apply(update) {
    // The viewer's rights have changed, and with them the composers. Drafts survive a reload.
    if (update.rights && update.rights !== grid.dataset.rights) location.reload();
    for (const change of update.changes) paneNamed(change.channel).apply(change);
    for (const [channel, who] of Object.entries(update.who ?? {})) paneNamed(channel).find(".who").textContent = who;
    cursors[update.feed] = update.cursor;
    screened[update.feed] = update.screened;
  },
});
keepUnread(grid.dataset.url, panes, ({ channel }) => cursors[channel === "sideways" ? channel : "traffic"]);
show(expanded);
followHash();
