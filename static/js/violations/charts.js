// Values under the pointer or the focus, arrow keys within a chart, and the custom range.
const tip = document.getElementById("tip");
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const markOf = (element) => element.closest?.("[data-marks] a");
const placeOf = (mark) => mark.dataset.place.split(" ").map(Number);
let described;

function describe(mark) {
  described = mark;
  tip.hidden = !mark?.isConnected;
  if (tip.hidden) return;
  tip.textContent = mark.getAttribute("aria-label");
  const box = mark.getBoundingClientRect();
  const left = box.left + (box.width - tip.offsetWidth) / 2;
  tip.style.left = `${Math.max(8, Math.min(left, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${Math.max(8, box.top - tip.offsetHeight - 6)}px`;
}

// The nearest mark in that direction, keeping to the row or column if it can.
function neighbour(mark, [right, down]) {
  const [column, row] = placeOf(mark);
  const distance = (other) => {
    const [across, along] = [placeOf(other)[0] - column, placeOf(other)[1] - row];
    const ahead = across * right + along * down;
    return ahead > 0 && (right || !across) ? ahead * 100 + Math.abs(along) : Infinity;
  };
  const marks = [...mark.closest("[data-marks]").querySelectorAll("a")];
  return marks.filter((other) => distance(other) < Infinity).sort((a, b) => distance(a) - distance(b))[0];
}

const current = () => (described?.matches(":hover, :focus") ? described : null);
document.addEventListener("pointerover", ({ target }) => describe(markOf(target)));
document.addEventListener("focusin", ({ target }) => describe(markOf(target)));
document.addEventListener("scroll", () => describe(current()), true);
new MutationObserver(() => describe(current())).observe(document.querySelector("#content [data-region]"), { subtree: true, childList: true, attributes: true });
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") describe(null);
  if (!STEPS[event.key] || event.altKey || !markOf(event.target)) return;
  event.preventDefault();
  neighbour(markOf(event.target), STEPS[event.key])?.focus();
});

const range = document.querySelector("#custom form");
const { since, until } = range.elements;
for (const input of [since, until].filter(({ dataset }) => dataset.at)) {
  const at = Number(input.dataset.at);
  input.value = new Date(at - new Date(at).getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}
range.addEventListener("input", () => {
  until.setCustomValidity(until.value && until.value <= since.value ? gettext("The range must end after it starts.") : "");
});
range.addEventListener("submit", (event) => {
  event.preventDefault();
  const query = new URLSearchParams(location.search);
  for (const name of ["last", "since", "until"]) query.delete(name);
  for (const { name, value } of [since, until]) if (value) query.set(name, new Date(value).getTime());
  location.search = query;
});
