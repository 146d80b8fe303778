// Keeps the panes' unread counts in this tab, across a reload or a visit to another page.
export function keepUnread(address, panes, cursorOf) {
  const key = `unread ${address}`;
  const kept = JSON.parse(sessionStorage.getItem(key)) ?? {};
  for (const pane of panes) if (kept[pane.channel]) pane.resume(kept[pane.channel]);
  addEventListener("pagehide", () => {
    const counts = panes.map((pane) => [pane.channel, { unread: pane.unread, cursor: cursorOf(pane) }]);
    sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(counts)));
  });
}
