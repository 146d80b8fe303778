// Draws a line between peers who are in touch. A chart has room for all of them; an outline shows
// those of the agent under the pointer or the focus.
const content = document.getElementById("content");
let chosen;

function wire(one, other, origin) {
  const [a, b] = [one, other].map((node) => node.getBoundingClientRect()).sort((p, q) => p.left - q.left);
  const [fromY, toY] = [a, b].map((box) => box.top + box.height / 2 - origin.top);
  const [from, to] = [a.right - origin.left, b.left - origin.left];
  let shape;
  if (from > to) { // one above the other: round their right edge
    const end = b.right - origin.left;
    const bend = Math.max(from, end) + 13;
    shape = `M${from} ${fromY} C${bend} ${fromY} ${bend} ${toY} ${end} ${toY}`;
  } else if (a.top === b.top && to - from > a.width && isChart()) { // over those between them
    const [start, end, y] = [from - 30, to + 30, a.top - origin.top];
    shape = `M${start} ${y} q0 -7 7 -7 H${end - 7} q7 0 7 7`;
  } else {
    const middle = (from + to) / 2;
    shape = `M${from} ${fromY} C${middle} ${fromY} ${middle} ${toY} ${to} ${toY}`;
  }
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.setAttribute("d", shape);
  return path;
}

const isChart = () => getComputedStyle(document.getElementById("graph")).display === "grid";

function draw() {
  const wires = document.getElementById("peer-wires");
  if (!wires) return;
  const nodes = new Map([...content.querySelectorAll("a.node")].map((node) => [node.dataset.name, node]));
  const origin = wires.getBoundingClientRect();
  const all = isChart();
  const paths = [];
  for (const [name, node] of nodes) {
    for (const peer of node.dataset.peers.split(" ")) {
      if (nodes.has(peer) && (all ? name < peer : name === chosen)) paths.push(wire(node, nodes.get(peer), origin));
    }
  }
  wires.replaceChildren(...paths);
}

function choose({ target }) {
  const name = target.closest("a.node")?.dataset.name;
  if (name === chosen) return;
  chosen = name;
  draw();
}

content.addEventListener("pointerover", choose);
content.addEventListener("focusin", choose);
new ResizeObserver(draw).observe(content);
new MutationObserver((changes) => changes.some(({ target }) => target.id !== "peer-wires") && draw()).observe(
  content.querySelector("[data-region=team-graph]"),
  { subtree: true, childList: true, attributes: true },
);
