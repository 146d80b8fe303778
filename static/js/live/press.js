// A click counts only if its control stays under the pointer from press to release. An update could
// move or replace the control in between, so updates wait for the click.
const CONTROL = "button, a, summary, label, input";
const LONGEST_PRESS = 1000;

const waiting = [];
let pressed = false;
let timer;

export function afterPress(action) {
  if (pressed) waiting.push(action);
  else action();
}

function release() {
  pressed = false;
  for (const action of waiting.splice(0)) action();
}

function releaseIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(release, delay);
}

addEventListener("pointerdown", ({ target }) => {
  if (!target.closest(CONTROL)) return;
  pressed = true;
  releaseIn(LONGEST_PRESS);
}, true);
for (const type of ["click", "pointercancel"]) addEventListener(type, () => releaseIn(0), true);
