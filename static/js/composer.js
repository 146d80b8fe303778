// Forms that send a message. The text stays, across reloads too, until the server has accepted it.
import { isComposing } from "./keys.js";
import { causeOf } from "./toasts.js";

const storageKey = (form) => `draft ${form.dataset.sender} ${form.getAttribute("hx-post")} ${form.id}`;
const stored = (form) => JSON.parse(sessionStorage.getItem(storageKey(form))) ?? {};
const composerOf = (event) => event.target.closest?.(".composer");

function save(form, changes = {}) {
  const { body, kind, reply_to, standing } = form.elements;
  const draft = {
    ...stored(form),
    body: body.value,
    kind: kind.value,
    replyTo: reply_to.value,
    about: form.querySelector(".answering span")?.textContent,
    standing: standing?.checked,
    ...changes,
  };
  if (draft.body) sessionStorage.setItem(storageKey(form), JSON.stringify(draft));
  else sessionStorage.removeItem(storageKey(form));
}

function showKind(form) {
  const { kind, standing } = form.elements;
  if (!standing) return;
  standing.disabled = standing.parentElement.hidden = kind.value !== "correction";
}

export function setReplyTo(form, seq = "", about = "") {
  const note = form.querySelector(".answering");
  if (!note) return;
  const { kind, reply_to } = form.elements;
  reply_to.value = seq;
  note.hidden = !seq;
  note.querySelector("span").textContent = about;
  for (const option of kind.options) option.disabled = (option.value === "answer") !== Boolean(seq);
  if (kind.selectedOptions[0]?.disabled) kind.value = kind.querySelector(":enabled")?.value;
  showKind(form);
}

function restore(form) {
  const draft = stored(form);
  const { body, kind, standing } = form.elements;
  const typedMeanwhile = body.value && body.value !== draft.body;
  if (!draft.body || typedMeanwhile) return;
  body.value = draft.body;
  kind.value = draft.kind;
  if (standing) standing.checked = draft.standing;
  setReplyTo(form, draft.replyTo, draft.about);
}

function showFailure(form, text) {
  const error = form.querySelector(".error");
  error.textContent = text;
  error.hidden = !text;
}

document.addEventListener("keydown", (event) => {
  const form = composerOf(event);
  if (!form || !event.target.matches("textarea") || event.key !== "Enter" || event.shiftKey) return;
  if (isComposing(event)) return;
  event.preventDefault();
  form.requestSubmit();
});

document.addEventListener("input", (event) => {
  const form = composerOf(event);
  if (!form) return;
  showKind(form);
  save(form);
});

document.addEventListener("click", (event) => {
  if (!event.target.closest("[data-stop-answering]")) return;
  const form = composerOf(event);
  setReplyTo(form);
  save(form);
  form.elements.body.focus();
});

document.addEventListener("htmx:configRequest", (event) => {
  const form = composerOf(event);
  if (!form) return;
  if (!form.elements.body.value.trim()) return event.preventDefault();
  // The same draft keeps its key, so sending it again after a lost response cannot double it.
  const content = JSON.stringify([...new FormData(form)]);
  const draft = stored(form);
  const key = draft.content === content ? draft.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  event.detail.parameters.key = key;
  // The form may have left the page by the time of the response, so it listens for itself.
  form.addEventListener("htmx:afterRequest", settle);
  save(form, { content, key, sent: form.elements.body.value });
});

function settle({ currentTarget: form, detail: { xhr } }) {
  const { body, standing } = form.elements;
  if (xhr.status === 204) {
    const { sent = "" } = stored(form);
    if (body.value.startsWith(sent)) body.value = body.value.slice(sent.length); // typed since
    if (standing) standing.checked = false;
    setReplyTo(form);
    showFailure(form, "");
    save(form, { content: null });
    form.dispatchEvent(new Event("sent", { bubbles: true }));
  } else if (xhr.status >= 400 && xhr.status < 500) {
    showFailure(form, interpolate(gettext("Not sent. %s"), [causeOf(xhr)]));
    if (xhr.status === 409) save(form, { content: null }); // the old key would only repeat the refusal
  } else {
    showFailure(form, interpolate(gettext("Delivery not confirmed. %s Send it again: it will not be duplicated."), [causeOf(xhr)]));
  }
}

document.querySelectorAll(".composer").forEach(restore);
