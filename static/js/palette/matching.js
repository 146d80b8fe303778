// Finds commands by name, in English or Korean.

// The keys of the standard Korean keyboard, in Unicode's order of the parts of a syllable.
const JAMO = [
  [0x1100, "r R s e E f a q Q t T d w W c z x v g"],
  [0x1161, "k o i O j p u P h hk ho hl y n nj np nl b m ml l"],
  [0x11a8, "r R rt s sw sg e f fr fa fq ft fx fv fg a q qt t T d w c z x v g"],
].flatMap(([first, keys]) => keys.split(" ").map((key, offset) => [String.fromCharCode(first + offset), key]));
const KEY_OF = Object.fromEntries(JAMO);

const plain = (text) => text.normalize("NFKC").toLowerCase();

// Text as the keys that type it. So a half-composed syllable matches, and so does the wrong layout.
const keystrokes = (text) => text.normalize("NFKD").replace(/[\u1100-\u11ff]/g, (part) => KEY_OF[part] ?? part).toLowerCase();

const words = (text) => text.split(/[\s\-_.]+/).filter(Boolean);
const spaced = (text) => ` ${words(text).join(" ")}`;

export function index(command) {
  const text = command.names.join(" ");
  return { command, whole: command.names.map((name) => spaced(plain(name))), text: spaced(plain(text)), keys: spaced(keystrokes(text)) };
}

// Best first: the whole name, its start, the starts of its words, any part, the same keys.
export function matches(indexed, query) {
  const phrase = spaced(plain(query));
  const [typed, pressed] = [words(plain(query)), words(keystrokes(query))];
  const tests = [
    ({ whole }) => whole.includes(phrase),
    ({ whole }) => whole.some((name) => name.startsWith(phrase)),
    ({ text }) => typed.every((word) => text.includes(` ${word}`)),
    ({ text }) => typed.every((word) => text.includes(word)),
    ({ keys }) => pressed.every((word) => keys.includes(` ${word}`)),
  ];
  // An action comes after every place that fits as well, so Enter on a bare name only goes there.
  const ranked = tests.flatMap(() => [[], []]);
  for (const entry of indexed) {
    const rank = tests.findIndex((test) => test(entry));
    if (rank >= 0) ranked[2 * rank + Boolean(entry.command.verb || entry.command.post)].push(entry.command);
  }
  return ranked.flat();
}
