const SHOWN_FOR = 6000;
const MAX_TOASTS = 4;
const toasts = document.querySelector(".toasts");

// A failure stays until it is dismissed.
function expire(element) {
  if (element.matches(".ok")) setTimeout(() => element.remove(), SHOWN_FOR);
}

export function toast(text, tone = "danger") {
  const element = document.getElementById("toast").content.firstElementChild.cloneNode(true);
  element.classList.add(tone);
  element.querySelector("span").textContent = text;
  toasts.append(element);
  if (toasts.children.length > MAX_TOASTS) toasts.firstElementChild.remove();
  expire(element);
}

// The console's actions explain a refusal in plain text; anything else is a page or no response.
export function causeOf(xhr) {
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
  if (xhr.status === 0) return gettext("The server did not respond.");
  if (xhr.status === 403) return gettext("You do not have permission, or your sign-in has changed. Reload the page.");
  return interpolate(gettext("The server returned error %s."), [xhr.status]);
}

[...toasts.children].forEach(expire);
