// The commands that the server offers, and those that the typed text itself makes.
import { index, matches } from "./matching.js";

const MOST_SHOWN = 40;

function forAgent({ name, url }, verb) {
  const fill = (text) => text && interpolate(text, { agent: name }, true);
  const address = verb.post ? { post: url + verb.post } : { url: url + verb.url };
  return { ...verb, ...address, verb: true, title: fill(verb.title), names: verb.names.map(fill), done: fill(verb.done) };
}

export class Catalogue {
  constructor({ commands, agents, verbs, search, message }) {
    const within = gettext("Agent");
    const pages = agents.map(({ name, url }) => ({ title: name, names: [name], within, icon: "agent", url }));
    const actions = agents.flatMap((agent) => agent.verbs.map((verb) => forAgent(agent, verbs[verb])));
    const here = agents.find(({ url }) => location.pathname.startsWith(url));
    const nearby = here?.verbs.map((verb) => forAgent(here, verbs[verb])) ?? [];
    this.suggested = [...nearby, ...commands.filter(({ key }) => key), ...pages, ...commands.filter(({ post }) => post)];
    this.indexed = [...commands.filter(({ key }) => key), ...pages, ...commands.filter(({ key }) => !key), ...actions].map(index);
    this.addresses = { search, message };
  }

  find(typed) {
    const query = typed.trim();
    if (!query) return this.suggested.slice(0, MOST_SHOWN);
    const found = matches(this.indexed, query).slice(0, MOST_SHOWN);
    const [, seq] = query.normalize("NFKC").match(/^#?(\d{1,18})$/) ?? [];
    if (seq) {
      const title = interpolate(gettext("Go to message #%(seq)s"), { seq }, true);
      found.unshift({ title, icon: "trace", url: `${this.addresses.message}${seq}/` });
    }
    const title = interpolate(gettext("Search the log for “%(query)s”"), { query }, true);
    return [...found, { title, icon: "search", url: `${this.addresses.search}?${new URLSearchParams({ q: query })}` }];
  }
}
