// An export has no length in advance, so its progress is read from the entries as they pass.
import { toast } from "../toasts.js";
import { showProgress } from "./progress.js";

const links = document.getElementById("exports");
const SEQ = /^(?:\{"seq":|")(\d+)[,"]/gm; // starts a line of either format
let running = false;

function watching(report) {
  const [first, last] = [links.dataset.first, document.getElementById("head").dataset.seq].map(Number);
  const decoder = new TextDecoder();
  return new TransformStream({
    transform(chunk, onward) {
      const reached = [...decoder.decode(chunk).matchAll(SEQ)].at(-1);
      if (reached) report((reached[1] - first) / Math.max(last - first, 1));
      onward.enqueue(chunk);
    },
  });
}

async function save({ href, download }, report) {
  const response = await fetch(href, { redirect: "error" }); // or the sign-in page would be saved
  if (!response.ok) throw new Error(response.statusText);
  const file = URL.createObjectURL(await new Response(response.body.pipeThrough(watching(report))).blob());
  Object.assign(document.createElement("a"), { href: file, download }).click();
  setTimeout(() => URL.revokeObjectURL(file), 60_000);
}

links.addEventListener("click", async (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  if (running) return;
  running = true;
  const step = gettext("Exporting. Keep this page open until it is saved.");
  const progress = showProgress("exporting", step);
  try {
    await save(link, (share) => progress.step(step, share));
  } catch {
    toast(gettext("The export failed, and nothing was saved. Reload the page and try again."));
  }
  progress.end();
  running = false;
});
