// Clearing "Needs you" by keyboard. When an item goes, focus lands on the next item itself and never
// on a button, and no single key decides anything: so stray typing cannot approve what was not read.
import { shortcutOf } from "./keys.js";

const list = document.querySelector("[data-region=needs]");
const items = () => [...list.querySelectorAll(".need")];
let order = items();
let current; // the item that has the focus, or had it when it went

function land(item) {
  item?.focus({ preventScroll: true });
  item?.scrollIntoView({ block: "nearest" });
}

function step(by) {
  const at = order.indexOf(document.activeElement.closest(".need"));
  land(order[at < 0 ? 0 : at + by]);
}

function enter(item) {
  const controls = [".composer textarea", ".need-body .button.primary", ".need-body .button", "header button"];
  controls.map((selector) => item.querySelector(selector)).find(Boolean)?.focus();
}

document.addEventListener("focusin", ({ target }) => { current = target.closest(".need"); });

document.addEventListener("keydown", (event) => {
  const item = event.target.closest(".need");
  // A key that is held down would go through one item after another.
  if (item && event.repeat && event.key === "Enter" && !event.shiftKey) {
    event.stopPropagation();
    return event.preventDefault();
  }
  if (item && event.key === "Escape" && !event.isComposing) return land(item);
  const key = shortcutOf(event);
  if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  else if (key === "Enter" && event.target === item) enter(item);
  else return;
  event.preventDefault();
}, true);

new MutationObserver(() => {
  if (current && !current.isConnected && document.activeElement === document.body) {
    const at = order.indexOf(current);
    const nearest = [...order.slice(at + 1), ...order.slice(0, at).reverse()];
    land(nearest.find((item) => item.isConnected) ?? list.querySelector(".need, .empty"));
  }
  order = items();
}).observe(list, { childList: true });

land(order.find((item) => `#${item.id}` === location.hash) ?? order[0]);
