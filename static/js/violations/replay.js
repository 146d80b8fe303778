// A replay describes the form as it was, so any edit takes it away.
import { showProgress } from "../audit/progress.js";

const result = document.getElementById("replay");
const button = document.querySelector("button[name=replay]");
button?.form.addEventListener("input", () => {
  htmx.trigger(button, "htmx:abort");
  result.replaceChildren();
});
button?.addEventListener("htmx:beforeSend", ({ detail }) => {
  result.replaceChildren();
  const progress = showProgress("replaying", gettext("Replaying past traffic under the new rules…"));
  detail.xhr.addEventListener("loadend", progress.end);
});
// A change that is refused comes back with its causes, to be shown in the same place.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const explained = detail.xhr.getResponseHeader("Content-Type")?.startsWith("text/html");
  if (detail.target === result && explained && [409, 413, 422].includes(detail.xhr.status)) {
    Object.assign(detail, { shouldSwap: true, isError: false });
  }
});
