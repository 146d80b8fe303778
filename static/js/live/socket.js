// The page's one socket. It says what the page shows, applies what comes back, and reconnects.
import { markCurrentPage } from "../nav.js";
import { setServerTime, showTimes } from "../times.js";
import { updateTitleAndNotify } from "./attention.js";
import { parse, patchChildren } from "./patch.js";
import { afterPress } from "./press.js";

const HEARTBEAT_TIMEOUT = 5000; // the server sends a pulse every second
const LAST_FRAME = ".".charCodeAt(0);
const SIGNED_OUT = 4401;

const address = new URL(document.querySelector("[data-socket]").dataset.socket, location);
address.protocol = location.protocol.replace("http", "ws");
const regions = [...document.querySelectorAll("[data-region]")];

let socket, panes, watchdog;
let failures = 0;
let currentAt = Date.now();

// The agent page's panes: { hello(), opened(), apply(update) }.
export function watchPanes(watcher) {
  panes = watcher;
}

export function request(frame) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(frame));
}

function showConnection(state) {
  if (document.body.dataset.link === state) return;
  document.body.dataset.link = state;
  document.querySelector(".link-state").textContent = state === "live" ? gettext("Live") : gettext("Offline");
  const banner = document.getElementById("stale");
  banner.hidden = state === "live";
  banner.querySelector("time").dateTime = new Date(currentAt).toISOString();
  showTimes(banner);
}

function apply(update) {
  if (update.type === "panes") panes.apply(update);
  if (update.type === "region") {
    const region = regions[update.index];
    patchChildren(region, parse(update.html));
    htmx.process(region);
    markCurrentPage();
    updateTitleAndNotify();
  }
  if (update.type === "pulse" && update.current) {
    setServerTime(update.now);
    failures = 0;
    currentAt = Date.now();
    showConnection("live");
  }
}

function resetWatchdog() {
  clearTimeout(watchdog);
  watchdog = setTimeout(reconnect, HEARTBEAT_TIMEOUT);
}

function reconnect(closed) {
  clearTimeout(watchdog);
  socket.onmessage = socket.onclose = socket.onopen = null;
  socket.close();
  afterPress(() => showConnection("stale"));
  // Once may be only a renewed session, whose cookie the next socket carries.
  if (closed?.code === SIGNED_OUT && failures) location.replace(location.pathname + location.search);
  else setTimeout(connect, Math.min(200 * 2 ** failures++, 2500) * (0.75 + Math.random() / 2));
}

function connect() {
  const decoder = new TextDecoder();
  let text = "";
  socket = new WebSocket(address);
  socket.binaryType = "arraybuffer";
  socket.onclose = reconnect;
  socket.onopen = () => {
    request({
      regions: regions.map(({ dataset }) => [dataset.region, dataset.argument]),
      panes: panes?.hello(),
      language: document.documentElement.lang,
    });
    panes?.opened();
  };
  socket.onmessage = ({ data }) => {
    const bytes = new Uint8Array(data);
    resetWatchdog();
    request({ type: "ack" });
    text += decoder.decode(bytes.subarray(1), { stream: true });
    if (bytes[0] !== LAST_FRAME) return;
    const update = JSON.parse(text);
    text = "";
    afterPress(() => apply(update));
  };
  resetWatchdog();
}

// By then every module of the page has run.
document.addEventListener("DOMContentLoaded", connect);
