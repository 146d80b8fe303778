// Rewrites each <time> in the viewer's zone and the page's language.
const { lang } = document.documentElement;
// The browser may know the region too, such as en-GB.
export const locale = navigator.languages.find((tag) => tag.startsWith(lang)) ?? lang;
const relative = new Intl.RelativeTimeFormat(locale, { style: "narrow" });
const format = (options) => new Intl.DateTimeFormat(locale, { hourCycle: "h23", ...options });
const today = format({ hour: "2-digit", minute: "2-digit", second: "2-digit" });
const earlier = format({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
const full = format({ dateStyle: "full", timeStyle: "long" });
const UNITS = [[86400, "day"], [3600, "hour"], [60, "minute"], [1, "second"]];

let skew = 0;

// "Ago" counts by the server's clock, which stamped the times.
export function setServerTime(now) {
  skew = now - Date.now();
}

function ago(moment) {
  const seconds = (Date.now() + skew - moment) / 1000;
  if (seconds < 3) return gettext("just now");
  const [size, unit] = UNITS.find(([size]) => seconds >= size);
  return relative.format(-Math.floor(seconds / size), unit);
}

// A deadline is given in two units: "in 1m" would stand for almost two minutes.
function until(moment) {
  let seconds = Math.ceil((moment - Date.now() - skew) / 1000);
  if (seconds <= 0) return gettext("any moment");
  const parts = UNITS.filter(([size]) => seconds >= size).slice(0, 2).map(([size, unit]) => {
    const count = Math.floor(seconds / size);
    seconds %= size;
    return count.toLocaleString(locale, { style: "unit", unit, unitDisplay: "narrow" });
  });
  return interpolate(gettext("in %(duration)s"), { duration: parts.join(" ") }, true);
}

function clock(moment) {
  return (moment.toDateString() === new Date().toDateString() ? today : earlier).format(moment);
}

export function showTimes(root, selector = "time[datetime]") {
  for (const element of root.querySelectorAll(selector)) {
    const moment = new Date(element.dateTime);
    const text = ({ ago, until }[element.dataset.style] ?? clock)(moment);
    if (element.textContent !== text) element.textContent = text;
    element.title ||= full.format(moment);
  }
}

setInterval(() => showTimes(document, "time:is([data-style=ago], [data-style=until])"), 1000);
