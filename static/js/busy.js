// A request or a form that takes over 300 ms shows a bar, and a spinner on its button.
const BUSY_DELAY = 300;
const bar = document.querySelector(".busy-bar");
const slow = new Map(); // request: its button, if it has one

function begin(request, button) {
  slow.set(request, button);
  button?.toggleAttribute("data-busy", true);
  bar.hidden = false;
}

function end(request) {
  slow.get(request)?.removeAttribute("data-busy");
  slow.delete(request);
  bar.hidden = !slow.size;
}

// The request is watched itself, as its element may have left the page by the time of the response.
document.addEventListener("htmx:beforeSend", ({ detail: { xhr, elt, requestConfig } }) => {
  const cause = requestConfig.triggeringEvent;
  const sender = cause?.type === "submit" ? (cause.submitter ?? elt.querySelector(".button.primary")) : elt;
  const timer = setTimeout(begin, BUSY_DELAY, xhr, sender?.closest(".button"));
  xhr.addEventListener("loadend", () => {
    clearTimeout(timer);
    end(xhr);
  });
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.getAttribute("method") === "dialog") return;
  setTimeout(() => event.defaultPrevented || begin(form, submitter), BUSY_DELAY);
});

// A form's page is usually replaced. But Back may restore it, and Stop keeps it.
const endForms = () => [...slow.keys()].filter((request) => request instanceof HTMLFormElement).forEach(end);
addEventListener("pageshow", ({ persisted }) => persisted && endForms());
window.navigation?.addEventListener("navigateerror", endForms);
