// Drives templates/audit/progress.html: the step in hand, its share done if that is known, and the time so far.
const percent = new Intl.NumberFormat(document.documentElement.lang, { style: "percent" });
const seconds = new Intl.NumberFormat(document.documentElement.lang, { style: "unit", unit: "second" });
const latest = new Map(); // box: the timer of the job that it shows

export function showProgress(id, firstStep) {
  const box = document.getElementById(id);
  const [bar, status, figure] = ["progress", "[role=status]", "output"].map((part) => box.querySelector(part));
  const began = performance.now();

  function showStatus() {
    const elapsed = seconds.format(Math.floor((performance.now() - began) / 1000));
    figure.value = bar.position < 0 ? elapsed : `${percent.format(bar.position)} · ${elapsed}`;
  }

  function step(text, share) {
    if (status.textContent !== text) status.textContent = text;
    if (share === undefined) bar.removeAttribute("value");
    else bar.value = share;
    showStatus();
  }

  const timer = setInterval(showStatus, 1000);
  latest.set(box, timer);
  box.hidden = false;
  box.scrollIntoView({ block: "nearest" });
  step(firstStep);
  return {
    step,
    end() {
      clearInterval(timer);
      if (latest.get(box) === timer) box.hidden = true; // a queued job starts before the last has ended
    },
  };
}
