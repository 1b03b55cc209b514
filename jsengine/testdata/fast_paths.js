// Seeded cases for the built-ins that have fast paths. Two engines must give the same lines.
// This is the body of a function, whose `input` is {kind, seed, count}.
let state = input.seed * 2654435761 >>> 0 || 1;
const below = (n) => {
  state ^= state << 13, state ^= state >>> 17, state ^= state << 5;
  return (state >>> 0) % n;
};
const pick = (...choices) => choices[below(choices.length)];
const times = (n, make) => Array.from({ length: n }, make);
const rarely = (odd, usual) => (below(12) ? usual() : odd());

const alphabets = [
  "ab", "abAB, \n", "ab1_ .-\r\n\t$", "aéÉßÿµ\xa0 ,", "aЖж,\u2028 \u212a\u017fk", "a,\u2c00\u612c\u6161\u0100", "a😀\ud83d\ude00\udc00 \ufeff",
];
let alphabet = alphabets[0];
const letter = () => alphabet[below(alphabet.length)];
const word = (longest) => times(below(longest + 1), letter).join("");
// A string may be wide with narrow characters, a slice of another, a rope, or longer than one window of work.
const subject = () => rarely(() => pick(
  () => ("Ж" + word(8) + "c".repeat(600) + word(8)).slice(1),
  () => word(6) + "c".repeat(9000) + word(6).padEnd(600, "c"),
  () => word(4) + "c".repeat(pick(16384, 32768) - below(8)) + word(12),
)(), () => word(14));
const shortSubject = () => word(14);
const oddValue = () => pick(undefined, null, NaN, -1, 0, -0, 1.5, 2 ** 32, "1", true, [], {}, 5n, Symbol.iterator, new String("a"), { toString: () => "a" });

const escaped = () => letter().replace(/[$.]/, "\\$&");
const classItem = () => pick(escaped, escaped, () => pick("a-c", "A-b", "0-9", "\\d", "\\W", "\\s", "\\S", "\\x61", "\\u0416", "\\-", "^", " -\\uffff"))();
const atom = (depth) => pick(
  escaped, escaped, escaped,
  () => pick(".", ".", "\\w", "\\W", "\\d", "\\D", "\\s", "\\S", "\\n", "[^]", "[]", "{", "\\/"),
  () => `[${pick("", "", "^")}${times(1 + below(3), classItem).join("")}]`,
  () => (depth ? `(${pick("", "", "", "?:", "?:", `?<g${below(9)}>`)}${choice(depth - 1)})` : escaped()),
)();
const term = (depth) => below(6)
  ? atom(depth) + (below(2) ? "" : pick("*", "+", "?", "{2}", "{0,2}", "{1,}", "{2,3}", "{0}") + pick("", "", "?"))
  : pick("^", "$", "\\b", "\\B", "\\1", "\\2", depth ? `(${pick("?=", "?!", "?<=", "?<!")}${choice(depth - 1)})` : "");
const choice = (depth) => times(pick(1, 1, 1, 2, 3), () => times(below(4), () => term(depth)).join("")).join("|");
const regExp = (source = choice(2)) => {
  const re = new RegExp(source, pick("", "g") + pick("", "", "i") + pick("", "", "m") + pick("", "", "s") + rarely(() => pick("y", "y", "u", "d"), () => ""));
  re.lastIndex = rarely(oddValue, () => pick(0, 0, below(16)));
  return re;
};
const template = () => times(below(4), () => pick("$", "$$", "$&", "$`", "$'", "$1", "$2", "$01", "$10", "$0", "$00", "$<g1>", "Ж", letter())).join("");
const replacement = () => rarely(oddValue, () => pick(template(), template(), (...args) => show(args.map((a) => a?.slice?.(0, 9) ?? a)),
  (match) => match.replace(/(.)/g, (c) => c + c), () => 1, (match) => { if (match) throw new RangeError(match); }));
const number = () => rarely(() => pick(NaN, Infinity, -0, 1e21, 1e-7, 5e-324, 2 ** 53, -(2 ** 31)), () =>
  pick(1, -1) * below(10 ** below(10)) / pick(1, 2, 8, 10, 100, 1000, 3, 1e9) * pick(1, 1, 1, 1e6));
const numeral = () => times(below(5), () => pick("-", "+", ".", "0", "7", "123", "99999999", "2147483647", "2147483648", ".5", "e", "E5", "x", " ", "_", "Infinity", "Ж")).join("");
const key = () => rarely(() => pick(0, "7", "4000000000", "2026-01-01", "__proto__", Symbol.iterator, "", null), () => word(2));
const member = () => pick(word(3), number(), null, undefined, [word(1)], {});
const record = () => {
  const object = rarely(() => pick(Object.create(null), new (class { #secret = 1; a = 2; })(), [1], new Map()), () => ({}));
  for (let n = below(5); n > 0; n--) Object.defineProperty(object, key(), { value: member(), enumerable: true, writable: true, configurable: true });
  rarely(pick(() => Object.freeze(object), () => delete object[key()], () => Reflect.defineProperty(object, key(), { value: 1 }),
    () => Reflect.defineProperty(object, key(), { get: () => 1, enumerable: true })), () => {});
  return object;
};
const list = (item) => {
  const array = times(below(7), item);
  return rarely(pick(() => Object.freeze(array), () => (array.length++, array), () => (delete array[1], array), () => ({ ...array, length: array.length })), () => array);
};
const twoDigits = (limit) => `${100 + below(limit)}`.slice(1);

/** Describes a value in full, without the built-ins under test. */
function show(value) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return `function ${value.name}/${value.length}`;
  if (Object(value) !== value) return Object.is(value, -0) ? "-0" : `${typeof value} ${String(value)}`;
  let text = `${Object.getPrototypeOf(value)?.constructor?.name}${Object.isExtensible(value) ? "" : "!"}{`;
  for (const name of Reflect.ownKeys(value)) {
    const d = Reflect.getOwnPropertyDescriptor(value, name);
    text += `${String(name)}:${+d.enumerable}${+d.writable}${+d.configurable} ${show(d.value)};`;
  }
  return `${text}}`;
}

const useRegExp = (re, text) => [re.source, re.flags, text, pick(
  () => [re.test(text), re.test(text)], () => [re.exec(text), re.exec(text)], () => text.match(re), () => [...text.matchAll(re)],
  () => text.search(re), () => text.split(re, pick(undefined, undefined, below(4))),
  () => text.replace(re, replacement()), () => text.replaceAll(re, replacement()),
)(), re.lastIndex];

const kinds = {
  regExp: () => useRegExp(regExp(), shortSubject()),
  longRegExp: () => useRegExp(regExp(pick("^c*", "c+$|a", "ca", "[ab]{2}", "^.*?[ab]", "^.*b", "(a|b)\\1", "^(?:cc)+", "[^c]")), subject()),
  string() {
    const text = subject(), other = rarely(oddValue, () => word(2));
    return [text, other, String.prototype[pick("indexOf", "includes", "lastIndexOf", "startsWith", "split", "trim", "trimEnd", "toLowerCase", "toUpperCase", "charAt")]
      .call(rarely(oddValue, () => text), other === "" && text.length > 99 ? "a" : other, rarely(oddValue, () => pick(undefined, below(8))))];
  },
  replace: () => subject()[pick("replace", "replaceAll")](rarely(oddValue, () => letter() + word(1)), replacement()),
  operators() {
    const [a, b] = times(2, () => rarely(oddValue, pick(() => word(2), () => word(20), subject, number)));
    let joined = a;
    joined += b;
    joined += letter();
    return [a === b, a == b, a < b, joined, a, b, `${a}${b}`, joined[below(4)], joined.length, new Set([a, b, +a, joined, a + ""]).size];
  },
  number: () => [parseFloat(numeral()), parseInt(numeral(), pick(undefined, 10, 16, 0, "10")), Number(numeral()), +numeral(),
    `${number()}`, number().toString(pick(undefined, 10, 2)), number().toFixed(rarely(oddValue, () => below(12)))],
  entry() {
    const key = () => pick("a", "b", "Ж", "7", "07", "", "length", "toString", "__proto__", "k" + below(300), "long".repeat(20), "a,b".split(",")[0]);
    const counts = pick({}, {a: 1}, {__proto__: {b: 2}}, {get a() { return 3; }, set b(value) { this.c = value; }}, Object.create(null), [], () => {});
    const seen = times(30, () => {
      const name = key();
      if (below(20) === 0) pick(Object.freeze, Object.seal, (object) => delete object[name])(counts);
      try { counts[name] = pick(counts[key()], name + 1, 1.5); } catch (error) { return error.name; }
      return typeof counts[name] === "function" || counts[name];
    });
    return [seen, Object.keys(counts)];
  },
  date() {
    const text = `${pick("2026", "1969", "0001", "2000", "9999", "202")}-${twoDigits(14)}-${twoDigits(33)}` +
      pick("", `${pick("T", "T", " ")}${twoDigits(26)}:${twoDigits(62)}:${twoDigits(62)}${pick("", `.${twoDigits(100)}7`, ".5")}${pick("Z", "Z", "", "+02:00")}`);
    if (/^\d{4}-(00|..-00)/.test(text)) return []; // The fast path mends these on purpose.
    return [text, Date.parse(text), +new Date(text), new Date(pick(text, number() * 1e4)).toISOString()];
  },
  array() {
    const array = list(pick(() => word(3), () => word(3), member));
    return [Array.prototype.join.call(array, rarely(oddValue, () => word(2))), Array.prototype.sort.call(array), array];
  },
  sort() {
    const path = () => pick(".n", ".n", ".s", ".in.n", ".pair[1]", ".pair.length", ".missing", "");
    const term = (p = path()) => pick(`a${p} - b${p}`, `b${p}-a${p}`, `a${p}.localeCompare(b${p})`, `b.s.localeCompare(a.s)`, `a${p} - a${p}`, `a.n - b${p}`);
    const body = times(pick(1, 1, 2), () => term()).join(" || ");
    const comparator = (0, eval)(pick(`(a, b) => ${body}`, `(b,a) => { return ${body}; }`, `(function (a, b) { return ${body} })`, `(a, b) => { return\n${body} }`));
    const array = times(40, pick((_, id) => ({ id, n: below(9) / 2, s: word(2), in: { n: -below(3) }, pair: [0, below(5)] }), () => below(9) / 2 * pick(1, -1), () => word(2)));
    rarely(() => (array[below(40)] = pick(undefined, NaN, { n: Infinity, s: 1 }, { get n() { return 2; } })), () => {});
    const { localeCompare } = String.prototype;
    String.prototype.localeCompare = rarely(() => function (other) { return this.length - other.length; }, () => localeCompare);
    try {
      return [body, array[pick("sort", "toSorted")](comparator).map((item) => item?.id ?? item), array[0]];
    } finally {
      String.prototype.localeCompare = localeCompare;
    }
  },
  iteration() {
    const array = rarely(() => new (class extends Array {})(1, 2), () => list(member));
    const meddle = (item, i) => (below(9) || pick(() => Reflect.set(array, "length", below(4)), () => Reflect.deleteProperty(array, i + 1))(), item);
    const [first, , third] = Array.from(array), seen = [];
    for (const item of Array.prototype.values.call(array)) seen.push(meddle(item, seen.length));
    return [first, third, seen, Array.prototype[pick("map", "filter", "flatMap")].call(array, meddle), Array.prototype.slice.call(array, 1)];
  },
  object() {
    const source = record(), copy = { ...source, [key()]: 1 };
    const made = Object.fromEntries(list(() => rarely(oddValue, () => [key(), member(), 1].slice(0, pick(2, 2, 2, 1, 3)))));
    made[key()] = 1;
    return [Object.keys(source), Object.values(source), Object.entries(source), copy, { a: 1, ...source }, source, made, JSON.parse(JSON.stringify(made))];
  },
  collection() {
    const map = new Map(times(20, () => [rarely(oddValue, pick(number, () => below(9), () => below(9) / 1.0 + 0.5 - 0.5, () => word(2))), below(9)]));
    return [[...map], times(9, (_, i) => map.get(i)), map.delete(below(9)), map.has(-0), map.size];
  },
  // A built-in that looks another up must find what the script has put there.
  overridden() {
    const re = regExp(pick("a", "(b)", ",")), calls = [];
    const [object, name] = pick(
      [pick(re, RegExp.prototype), pick("exec", "flags", "global", "sticky", "unicode", "constructor", Symbol.match, Symbol.replace, Symbol.split)],
      [pick(RegExp, Array), Symbol.species], [Array.prototype, "constructor"],
      [Array.prototype, Symbol.iterator], [Object.getPrototypeOf([].keys()), "next"],
      [pick(String.prototype, Object.prototype), pick(Symbol.split, Symbol.replace)]);
    const use = pick(() => useRegExp(re, "ab,a"), () => Object.fromEntries([["a", 1]]), () => [1].map(String),
      () => ["a,b".split(","), "a".replace("a", "b")]);
    const former = Reflect.getOwnPropertyDescriptor(object, name), value = former?.value;
    const get = function () { return calls[calls.length] = 1, former?.get ? former.get.call(this) : value ?? RegExp.prototype[name]; };
    Reflect.defineProperty(object, name, below(2) ? { get, configurable: true } : { value: undefined, configurable: true });
    try {
      return [use(), calls.length];
    } finally {
      if (former) Reflect.defineProperty(object, name, former);
      else delete object[name];
    }
  },
  everyCase: (_, i) => times(64, (_, low) => String.fromCharCode(65, 64 * i + low)).map((c) => c.toLowerCase() + c.toUpperCase() + c.trim() + /\s/.test(c)).join(),
};

return times(input.count, (_, i) => {
  alphabet = pick(...alphabets);
  try {
    return show(kinds[input.kind](_, i));
  } catch (error) {
    return `threw ${error}`;
  }
});
