// The review queue. A key decides the selected messages, or else the one that is on show.
import { isComposing, shortcutOf } from "../keys.js";
import { parse } from "../live/patch.js";
import { toast } from "../toasts.js";

const { url, csrf } = document.querySelector(".review").dataset;
const list = document.querySelector(".queue");
const panel = document.getElementById("case");
const bar = document.getElementById("decisions");
const ACTIONS = { c: "confirm", d: "dismiss", r: "release", s: "correct", o: "reopen" };
const DONE = {
  confirm: gettext("Confirmed %s."),
  dismiss: gettext("Dismissed %s."),
  release: gettext("Released %s."),
  correct: gettext("Sent your correction for %s."),
  reopen: gettext("Reopened %s."),
};

const selected = new Set();
let current = location.hash.slice(1);
let wanted, undoable, busy;

const rows = () => [...list.querySelectorAll(".case")];
const rowOf = (seq) => document.getElementById(`c${seq}`);
const onShow = () => panel.querySelector(`[data-case="${CSS.escape(current)}"]`);
const named = (seqs) => (seqs.length === 1 ? interpolate(gettext("message %s"), [seqs[0]]) : interpolate(gettext("%s messages"), [seqs.length.toLocaleString()]));

async function call(path, options) {
  const response = await fetch(url + path, { signal: AbortSignal.timeout(15000), ...options }).catch(() => {
    throw new Error(gettext("The server did not respond. Check the list before you try again."));
  });
  if (response.ok) return response.text();
  const explained = response.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Error(explained ? await response.text() : interpolate(gettext("The server returned error %s."), [response.status]));
}

async function load(row) {
  const version = (wanted = row ? `${row.dataset.seq} ${row.dataset.version}` : "");
  const html = row ? await call(row.dataset.seq).catch(({ message }) => toast(message) ?? "") : "";
  if (version !== wanted) return;
  panel.replaceChildren(parse(html));
  htmx.process(panel);
  const [issue, exchange] = [".at-issue", ".exchange"].map((part) => panel.querySelector(part));
  if (issue) exchange.scrollTop = issue.offsetTop - Math.max(exchange.clientHeight - issue.offsetHeight, 0) / 2;
  draw();
}

// Brings the list, the panel and the buttons into line with `current` and `selected`.
function draw() {
  const all = rows();
  const row = rowOf(current) ?? all.find(({ dataset }) => +dataset.seq < +current) ?? (current ? all.at(-1) : all[0]);
  current = row?.dataset.seq ?? "";
  if (row) row.querySelector("[type=radio]").checked = true;
  if ((row ? `${current} ${row.dataset.version}` : "") !== wanted) load(row);
  if (!bar) return;
  for (const each of all) each.querySelector("[type=checkbox]").checked = selected.has(each.dataset.seq);
  if (row) document.getElementById("whole-page").checked = all.every(({ dataset }) => selected.has(dataset.seq));
  bar.hidden = !row;
  bar.querySelector("#chosen").textContent = selected.size ? interpolate(gettext("%s selected"), [selected.size.toLocaleString()]) : "";
  for (const button of bar.querySelectorAll("button")) {
    const cause = selected.size ? "" : onShow()?.getAttribute(`data-no-${button.dataset.action}`);
    button.disabled = Boolean(busy || cause || !(selected.size || onShow()));
    button.title = cause ? interpolate(gettext("Not possible: %s."), [cause]) : "";
  }
}

function move(by) {
  const all = rows();
  const row = all[all.indexOf(rowOf(current)) + by];
  if (!row) return;
  current = row.dataset.seq;
  row.querySelector("[type=radio]").focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
  draw();
}

function select(seqs, on) {
  for (const seq of seqs) selected[on ? "add" : "delete"](seq);
  draw();
}

function togglePage() {
  const seqs = rows().map(({ dataset }) => dataset.seq);
  if (seqs.every((seq) => selected.has(seq))) select([...selected], false);
  else select(seqs, true);
}

async function decide(action, seqs, text = "") {
  busy = true;
  draw();
  try {
    const body = new URLSearchParams({ action, seqs, text });
    await call("decide", { method: "POST", headers: { "X-CSRFToken": csrf }, body });
    document.querySelector(".toast.ok")?.remove();
    toast(interpolate(DONE[action], [named(seqs)]), "ok");
    undoable = ["confirm", "dismiss"].includes(action) ? seqs : null;
    selected.clear();
    if (action !== "reopen" && seqs.includes(current)) move(1);
  } finally {
    busy = false;
    draw();
  }
}

function question(action, seqs) {
  if (action === "release") return interpolate(gettext("Release %s as information?"), [named(seqs)]);
  const senders = new Set(seqs.map((seq) => rowOf(seq)?.dataset.sender));
  if (senders.size === 1 && !senders.has(undefined)) return interpolate(gettext("Correct %s"), [...senders]);
  return interpolate(gettext("Correct the senders of %s"), [named(seqs)]);
}

function ask(dialog, seqs) {
  const form = dialog.querySelector("form");
  const error = form.querySelector(".error");
  form.querySelector("h2").textContent = question(dialog.id, seqs);
  error.textContent = "";
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    try {
      await decide(dialog.id, seqs, form.elements.text?.value);
      form.reset();
      dialog.close();
    } catch ({ message }) {
      error.textContent = message;
    }
  };
  dialog.showModal();
}

function act(action) {
  const button = bar.querySelector(`[data-action=${action}]`);
  if (button.disabled) return button.title && toast(button.title, "warn");
  const seqs = selected.size ? [...selected] : [current];
  if (["release", "correct"].includes(action)) ask(document.getElementById(action), seqs);
  else decide(action, seqs).catch(({ message }) => toast(message));
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("dialog textarea") && event.key === "Enter" && !event.shiftKey && !isComposing(event)) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
  const key = shortcutOf(event);
  if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (!bar || event.repeat) return;
  else if (key === "x" && current) select([current], !selected.has(current));
  else if (key === "a") togglePage();
  else if (key === "Escape") select([...selected], false);
  else if (key === "z" && undoable && !busy) decide("reopen", undoable).catch(({ message }) => toast(message));
  else if (ACTIONS[key]) act(ACTIONS[key]);
  else return;
  event.preventDefault();
});

list.addEventListener("change", ({ target }) => {
  if (target.id === "whole-page") return togglePage();
  const { seq } = target.closest(".case").dataset;
  if (target.type === "checkbox") return select([seq], target.checked);
  current = seq;
  draw();
});
list.addEventListener("click", ({ target }) => {
  if (target.id !== "select-all") return;
  selected.clear();
  select(target.dataset.seqs.split(","), true);
});
bar?.addEventListener("click", ({ target }) => target.closest("button") && act(target.closest("button").dataset.action));
new MutationObserver(draw).observe(list, { subtree: true, childList: true, attributeFilter: ["data-version"] });
draw();
