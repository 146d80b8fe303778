// How a region reaches someone who is looking elsewhere. In any region:
//   data-title-count="3" is added to the count in the tab's title;
//   data-title-alert="…" stands before the title;
//   data-notify="ID" data-notify-title="…" [data-notify-body="…"] is one browser notification per ID.
const title = document.title;
const allow = document.querySelector("[data-allow-notifications]");
const permission = () => window.Notification?.permission;
const notices = () => [...document.querySelectorAll("[data-notify]")].map(({ dataset }) => dataset);
const notified = new Set(notices().map(({ notify }) => notify));

export function updateTitleAndNotify() {
  const counted = [...document.querySelectorAll("[data-title-count]")];
  const count = counted.reduce((sum, { dataset }) => sum + Number(dataset.titleCount), 0);
  const alert = document.querySelector("[data-title-alert]")?.dataset.titleAlert;
  document.title = (count ? `(${count}) ` : "") + (alert ? `⚠ ${alert} · ` : "") + title;
  for (const { notify, notifyTitle, notifyBody } of notices()) {
    if (notified.has(notify)) continue;
    notified.add(notify);
    if (permission() !== "granted") continue;
    try {
      // The tag makes several open tabs show it once.
      new Notification(notifyTitle, { body: notifyBody, tag: notify }).onclick = () => focus();
    } catch {
      // Chrome on Android allows notifications only from a service worker. The banner remains.
    }
  }
}

allow.hidden = permission() !== "default";
allow.addEventListener("click", async () => {
  await Notification.requestPermission();
  allow.hidden = permission() !== "default";
});
updateTitleAndNotify();
