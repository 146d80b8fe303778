// A page takes input as soon as it is drawn, before its modules and htmx have run. A click would
// then do nothing, or submit a form without its confirmation. So this classic script, which runs
// before the body is parsed, holds such events and repeats each once the page is ready.
{
  const held = new Map(); // element: how to repeat what was done to it
  const loading = new AbortController();
  const listen = (type, listener) => addEventListener(type, listener, { capture: true, signal: loading.signal });

  const remember = (element, repeat) => {
    held.delete(element); // the order is that of the last event on each
    held.set(element, repeat);
  };
  const hold = (event, element, repeat) => {
    event.preventDefault();
    event.stopPropagation();
    remember(element, repeat);
  };

  listen("click", (event) => {
    const button = event.target.closest("button");
    if (button) hold(event, button, () => button.click());
  });
  listen("submit", (event) => hold(event, event.target, () => event.target.requestSubmit()));
  // The field keeps its value. Only the listeners have missed it.
  listen("input", ({ target }) => remember(target, () => {
    for (const type of ["input", "change"]) target.dispatchEvent(new Event(type, { bubbles: true }));
  }));

  // On the window, so that htmx's listener on the document has run.
  addEventListener("DOMContentLoaded", () => {
    loading.abort();
    for (const repeat of held.values()) repeat();
  });
}
