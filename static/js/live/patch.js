// Makes an element's children match fresh HTML, touching only what differs. So focus, selections,
// typed text and open <details> and <dialog> survive. Siblings are matched by id, else by position;
// an element with data-keep is left as it is.
import { showTimes } from "../times.js";

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  showTimes(template.content);
  return template.content;
}

const OWN_STATE = ["open", "data-busy"]; // attributes that the server knows nothing of
const idOf = (node) => node.getAttribute?.("id");
// What a control posts to is part of what it is: Pause must not turn into Resume under the pointer.
const actionOf = (node) => node.getAttribute?.("hx-post");
const alike = (old, fresh) =>
  old.nodeName === fresh.nodeName && idOf(old) === idOf(fresh) && actionOf(old) === actionOf(fresh);

export function patchChildren(parent, source) {
  const wanted = [...source.childNodes];
  const wantedIds = new Set(wanted.map(idOf));
  const byId = new Map();
  for (const child of [...parent.children].filter(idOf)) {
    if (wantedIds.has(idOf(child))) byId.set(idOf(child), child);
    else child.remove();
  }
  const unnamed = [...parent.childNodes].filter((node) => !idOf(node));
  const result = wanted.map((fresh) => {
    const position = idOf(fresh) ? -1 : unnamed.findIndex((node) => alike(node, fresh));
    const old = position < 0 ? byId.get(idOf(fresh)) : unnamed.splice(position, 1)[0];
    if (old && alike(old, fresh)) return patch(old, fresh);
    old?.remove();
    return fresh;
  });
  for (const node of unnamed) node.remove();
  // Moving an element takes its focus away, so text moves round elements and never the reverse.
  let next = parent.firstChild;
  for (const node of result) {
    while (next && next !== node && node.nodeType === Node.ELEMENT_NODE && next.nodeType !== Node.ELEMENT_NODE) {
      const text = next;
      next = next.nextSibling;
      text.remove();
    }
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

export function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!old.hasAttribute("data-keep") && !old.isEqualNode(fresh)) {
    for (const { name } of [...old.attributes]) {
      if (!OWN_STATE.includes(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (!OWN_STATE.includes(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
    patchChildren(old, fresh);
  }
  return old;
}
