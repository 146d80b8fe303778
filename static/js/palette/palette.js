// The command palette: a combobox over the catalogue, and the question that comes before an action.
import { toast } from "../toasts.js";
import { Catalogue } from "./catalogue.js";

const dialog = document.getElementById("palette");
const [form, input, list, status, question, optionTemplate] = ["form", "input", "[role=listbox]", "[role=status]", ".question", "template"].map(
  (selector) => dialog.querySelector(selector),
);
const proceed = question.querySelector(".primary");

let catalogue, asked, sent;
let found = [];
let active = 0;

// Each opening asks afresh, since who is paused decides what is offered.
export function offer(commands) {
  catalogue = commands && new Catalogue(commands);
  draw();
  if (catalogue && "entered" in form.dataset) run(found[0]);
}

function option({ title, within, icon, key }, position) {
  const element = optionTemplate.content.firstElementChild.cloneNode(true);
  element.id = `command-${position}`;
  element.querySelector("use").href.baseVal = element.querySelector("use").href.baseVal.replace(/#.*/, `#${icon}`);
  element.querySelector(".truncate").textContent = title;
  element.querySelector(".muted").textContent = within;
  element.querySelector("kbd").textContent = key ? `g ${key}` : "";
  return element;
}

function draw() {
  found = catalogue?.find(input.value) ?? [];
  list.replaceChildren(...found.map(option));
  input.ariaExpanded = found.length > 0;
  status.textContent = catalogue ? interpolate(ngettext("%s result", "%s results", found.length), [found.length]) : "";
  activate(0);
}

function activate(position) {
  list.children[active]?.setAttribute("aria-selected", false);
  active = position;
  const element = list.children[active];
  if (!element) return input.removeAttribute("aria-activedescendant");
  element.setAttribute("aria-selected", true);
  element.scrollIntoView({ block: "nearest" });
  input.setAttribute("aria-activedescendant", element.id);
}

function run(command) {
  delete form.dataset.entered;
  if (command.post) return ask(command);
  dialog.close();
  if (command.url) location.assign(command.url);
  else document.querySelector(command.press).click();
}

// Cancel has the focus, so a second Enter changes nothing.
function ask(command) {
  asked = command;
  question.querySelector("h2").textContent = proceed.textContent = command.title;
  question.querySelector("p").textContent = command.effect;
  form.hidden = true;
  question.hidden = false;
  question.querySelector("[data-close]").focus();
}

input.addEventListener("input", draw);
input.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.isComposing || !found.length) return;
  event.preventDefault();
  activate((active + step + found.length) % found.length);
});
form.addEventListener("submit", () => catalogue && run(found[active]));

const positionOf = ({ target }) => [...list.children].indexOf(target.closest("[role=option]"));
list.addEventListener("mousemove", (event) => positionOf(event) >= 0 && activate(positionOf(event)));
list.addEventListener("click", (event) => positionOf(event) >= 0 && run(found[positionOf(event)]));

proceed.addEventListener("click", () => htmx.ajax("POST", asked.post, { source: proceed, swap: "none" }).catch(() => {}));
proceed.addEventListener("htmx:beforeRequest", () => (sent = asked));
proceed.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (sent === asked && !question.hidden) dialog.close(); // it may have been opened again meanwhile
  if (detail.successful) toast(sent.done, "ok"); // page.js shows a failure
});
