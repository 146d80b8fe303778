// An import previews each change, and says how far its upload has got.
import { showProgress } from "./progress.js";

const form = document.getElementById("importing");
form.addEventListener("change", ({ target }) => {
  if (target.type === "file") {
    for (const other of form.querySelectorAll("[type=file]")) if (other !== target) other.value = "";
    document.getElementById("preview").replaceChildren();
    const [file] = target.files;
    if (!file) return;
    const name = file.webkitRelativePath.split("/")[0] || file.name.replace(/\.\w+$/, "");
    form.elements.team.value ||= name.replace(/[^\p{L}\p{N}_.-]+/gu, "-").replace(/^[.-]+/, "").slice(0, 64);
  }
  if (target.name !== "team") htmx.trigger(form, "repreview");
});

form.addEventListener("htmx:beforeSend", ({ detail: { xhr, requestConfig } }) => {
  const working = requestConfig.formData.has("accept") ? gettext("Saving the new team…") : gettext("Reading the transcript…");
  const progress = showProgress("import-progress", working);
  xhr.upload.addEventListener("progress", ({ loaded, total }) => {
    if (loaded < total) progress.step(gettext("Uploading…"), loaded / total);
    else progress.step(working);
  });
  xhr.addEventListener("loadend", progress.end);
});
