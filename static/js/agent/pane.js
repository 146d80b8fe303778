// One pane: a window of at most MOST_ROWS rows, without gaps, on one channel's history.
import { parse, patch } from "../live/patch.js";
import { request } from "../live/socket.js";

const MOST_ROWS = 300;
const NEAR_EDGE = 200; // pixels from an end at which the next page is fetched
const seqOf = (row) => Number(row.dataset.seq);

export class Pane {
  unread = 0;
  newer = null; // where the next page starts, if the window stops short of the newest row
  #tickets = 0;
  #asked = null; // the page that is on its way

  constructor(element) {
    this.element = element;
    this.channel = element.dataset.channel;
    this.older = Number(element.dataset.older) || null;
    this.find = (selector) => element.querySelector(selector);
    this.scroller = this.find(".scroller");
    this.rows = this.find(".rows");
    this.filter = this.#chosenFilter();
    this.#listen();
  }

  // The scroller is laid out from the bottom, so 0 is its end and the rest is negative.
  get following() {
    return this.scroller.scrollTop > -8 && !this.newer;
  }

  get query() {
    const query = new URLSearchParams(Object.entries(this.filter).filter(([, value]) => value));
    return query.size ? `?${query}` : "";
  }

  #listen() {
    const form = this.find(".pane-filter");
    const toggle = this.find(".filter-toggle");
    let typing;
    toggle.addEventListener("click", () => {
      form.hidden = !form.hidden;
      toggle.setAttribute("aria-expanded", !form.hidden);
      if (!form.hidden) return form.elements.q.focus();
      form.elements.q.value = form.elements.kind.value = "";
      form.elements.refused.checked = false;
      this.#refilter();
    });
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", () => {
      clearTimeout(typing);
      typing = setTimeout(() => this.#refilter(), 150);
    });
    this.scroller.addEventListener("scroll", () => this.refresh(), { passive: true });
    this.find(".latest").addEventListener("click", () => this.showLatest());
    this.element.addEventListener("sent", () => this.showLatest());
  }

  #chosenFilter() {
    const { q, kind, refused } = this.find(".pane-filter").elements;
    return { q: q.value, kind: kind.value || null, refused: refused.checked };
  }

  #refilter() {
    const before = this.query;
    this.filter = this.#chosenFilter();
    if (this.query === before) return;
    this.#ask({});
    this.element.dispatchEvent(new Event("filtered", { bubbles: true }));
  }

  showLatest() {
    if (this.newer) this.#ask({});
    this.scroller.scrollTop = 0;
  }

  #ask(where) {
    const { channel, filter } = this;
    this.#asked = { type: "turn", channel, filter, ticket: ++this.#tickets, ...where };
    request(this.#asked);
  }

  // Takes up the count of an earlier visit. A reader who was behind starts where they left off.
  resume({ unread, cursor }) {
    const rows = [...this.rows.children];
    this.unread = unread + rows.filter((row) => seqOf(row) > cursor).length;
    if (!unread || !rows.length) return;
    const firstUnread = rows.at(-this.unread) ?? rows[0];
    this.scroller.scrollTop = firstUnread.getBoundingClientRect().top - this.scroller.getBoundingClientRect().bottom;
  }

  askAgain() {
    if (this.#asked) request(this.#asked);
  }

  apply({ how, html, edge, fresh = 0, ticket }) {
    if (ticket && ticket !== this.#asked?.ticket) return;
    if (ticket) this.#asked = null;
    const rows = [...parse(html).children];
    const following = this.following;
    const restorePlace = this.#markPlace();
    this.unread += fresh;
    if (how === "revise") this.#revise(rows);
    else if (how === "older") this.#prepend(rows, edge);
    else if (how === "newer") this.#append(rows, edge);
    else if (how === "newest" || (how === "replace" && following)) this.#replace(rows, edge);
    else if (how === "append" && !this.newer && (following || this.#hasRoom(rows))) this.#append(rows, null);
    else this.#stopShort(how === "replace" ? rows : []);
    for (const row of rows) if (row.isConnected) htmx.process(row);
    this.#showEdges();
    if (how === "newest" || following) this.scroller.scrollTop = 0;
    else restorePlace();
    this.refresh();
  }

  #hasRoom(rows) {
    return this.rows.children.length + rows.length <= MOST_ROWS;
  }

  // The reader is further up. Their rows stay, and the newer ones come when they scroll down.
  #stopShort(revised) {
    this.#revise(revised);
    this.newer ??= seqOf(this.rows.lastElementChild);
  }

  #revise(rows) {
    for (const fresh of rows) {
      const old = document.getElementById(fresh.id);
      if (old) htmx.process(patch(old, fresh));
    }
  }

  #replace(rows, edge) {
    this.rows.replaceChildren(...rows);
    this.older = edge;
    this.newer = null;
    if (this.#asked?.older || this.#asked?.newer) this.#asked = null;
  }

  #append(rows, edge) {
    const last = this.rows.lastElementChild;
    this.rows.append(...rows.filter((row) => !last || seqOf(row) > seqOf(last)));
    this.newer = edge;
    while (!this.#hasRoom([])) {
      this.rows.firstElementChild.remove();
      this.older = seqOf(this.rows.firstElementChild);
      if (this.#asked?.older) this.#asked = null; // that page would no longer join on
    }
  }

  #prepend(rows, edge) {
    this.rows.prepend(...rows);
    this.older = edge;
    while (!this.#hasRoom([])) {
      this.rows.lastElementChild.remove();
      this.newer = seqOf(this.rows.lastElementChild);
    }
  }

  #markPlace() {
    if (this.following) return () => {};
    const { top } = this.scroller.getBoundingClientRect();
    const row = [...this.rows.children].find((row) => row.getBoundingClientRect().bottom > top);
    const was = row?.getBoundingClientRect().top;
    return () => {
      if (row?.isConnected) this.scroller.scrollTop += row.getBoundingClientRect().top - was;
    };
  }

  #showEdges() {
    this.find(".older").hidden = !this.older;
    this.find(".newer").hidden = !this.newer;
    this.element.classList.toggle("is-filtered", Boolean(this.query));
  }

  // Call when the rows, the scroll position or the pane's visibility has changed.
  refresh() {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    const visible = clientHeight > 0 && !document.hidden;
    if (visible && this.following) this.unread = 0;
    const count = this.unread > 999 ? "999+" : this.unread;
    for (const badge of document.querySelectorAll(`[data-unread=${this.channel}]`)) {
      badge.hidden = !this.unread;
      badge.textContent = count;
    }
    this.find(".latest").hidden = this.following;
    this.find(".latest span").textContent = this.unread ? interpolate(gettext("%s new"), [count]) : gettext("Latest");
    this.#showEdges();
    if (!visible || this.#asked) return;
    if (this.older && scrollHeight - clientHeight + scrollTop < NEAR_EDGE) this.#ask({ older: this.older });
    else if (this.newer && scrollTop > -NEAR_EDGE) this.#ask({ newer: this.newer });
  }
}
