// What every single-key shortcut asks before it acts.
const FIELD = "textarea, select, [contenteditable], input:not([type=checkbox], [type=radio])";

export const isField = (element) => element.matches(FIELD);

// Safari ends the composition before its last key, and marks that key only by its code.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

// Under a Korean layout the key is "ㅓ" or "Process", so its place on the keyboard names it.
export function keyName({ key, code, shiftKey }) {
  if (/^[ -~]+$/.test(key) && key !== "Process") return key;
  if (code === "Slash") return shiftKey ? "?" : "/";
  const letter = code.match(/^Key(.)$/)?.[1] ?? "";
  return shiftKey ? letter : letter.toLowerCase();
}

// The shortcut that was pressed, or "" in a field, in a dialog or with a modifier.
export function shortcutOf(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return "";
  return isField(event.target) || document.querySelector("dialog[open]") ? "" : keyName(event);
}
