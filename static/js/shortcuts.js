// The keys that work on every page of a team. The palette and the list of keys load when opened.
import { isComposing, keyName, shortcutOf } from "./keys.js";
import { toast } from "./toasts.js";

const sidebar = document.getElementById("sidebar");
const onMac = /Mac|iPhone|iPad/.test(navigator.platform);

let loading, palette;

function dialogNamed(id) {
  const waiting = document.getElementById(`${id}-template`);
  waiting?.replaceWith(waiting.content);
  return document.getElementById(id);
}

// A newer load cancels the one before, whose response could arrive last and be out of date.
async function load(dialog, read) {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  dialog.ariaBusy = true;
  try {
    const response = await fetch(dialog.dataset.source, { signal });
    if (!response.ok) throw new Error(response.statusText);
    await read(response, signal);
  } catch {
    if (signal.aborted) return;
    dialog.close();
    toast(gettext("It could not be loaded. Check the connection, or reload the page."));
  }
  dialog.ariaBusy = false;
}

// The field opens at once, so that nothing typed is lost or taken for a shortcut.
function openPalette() {
  const dialog = dialogNamed("palette");
  const form = dialog.querySelector("form");
  form.reset();
  form.hidden = false;
  dialog.querySelector(".question").hidden = true;
  delete form.dataset.entered;
  // An Enter that comes before the commands waits for them, unless more is typed.
  form.oninput = () => delete form.dataset.entered;
  form.onkeydown = (event) => void (event.key === "Enter" && isComposing(event) && event.preventDefault());
  form.onsubmit = (event) => {
    event.preventDefault();
    form.dataset.entered = "";
  };
  dialog.showModal();
  palette?.offer(null); // before any key can reach the commands of the last opening
  const module = import("./palette/palette.js");
  load(dialog, async (response, signal) => {
    const commands = await response.json();
    palette = await module;
    signal.throwIfAborted();
    if (dialog.open) palette.offer(commands);
  });
}

function openShortcuts() {
  const dialog = dialogNamed("shortcuts");
  const list = dialog.querySelector(".key-groups");
  dialog.showModal();
  if (list.children.length) return;
  load(dialog, async (response) => {
    list.innerHTML = await response.text();
    list.prepend(...[...list.children].filter(({ dataset }) => location.pathname.startsWith(dataset.path)));
    nameModifier(list);
  });
}

function nameModifier(root) {
  if (!onMac) return;
  for (const key of root.querySelectorAll("[data-modifier]")) key.textContent = key.textContent.replace("Ctrl ", "⌘");
}

// This listens first: the letter after "g" must not also reach the page's own keys.
addEventListener("keydown", (event) => {
  if (event.key === "Shift") return;
  if ((onMac ? event.metaKey : event.ctrlKey) && !event.shiftKey && !event.altKey && keyName(event).toLowerCase() === "k") {
    const open = document.querySelector("dialog[open]");
    if (!open) openPalette();
    else if (open.id === "palette") open.close();
    return event.preventDefault();
  }
  const key = shortcutOf(event);
  const jumping = sidebar.classList.contains("jumping");
  sidebar.classList.toggle("jumping", key === "g");
  if (key === "?") openShortcuts();
  else if (jumping && key.length === 1) sidebar.querySelector(`[data-key="${CSS.escape(key)}"]`)?.click();
  else if (key !== "g") return;
  event.preventDefault();
  event.stopPropagation();
}, true);

document.addEventListener("click", ({ target }) => {
  sidebar.classList.remove("jumping");
  if (target.closest("[data-palette]")) openPalette();
  if (target.closest("[data-shortcuts]")) openShortcuts();
  if (target.matches(".overlay")) target.close(); // its backdrop
});

nameModifier(sidebar);
