// The data of the `work` scripts: about 1 MB of each kind, the same in every process.

/** A seeded source of choices (xorshift). */
function dice() {
  let state = 0x2545f491;
  /** @param {number} limit */
  const below = (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % limit;
  };
  /** @param {string} choices separated by bars */
  const oneOf = (choices) => {
    const list = choices.split("|");
    return list[below(list.length)];
  };
  return {
    below,
    oneOf,
    instant: () => new Date(Date.UTC(2026, 0, 1) + below(90 * 86400) * 1000 + below(1000)).toISOString(),
    price: () => below(500000) / 100,
    name: () => `${oneOf("Amara|bo|Chloé|Dmitri|Élodie|farah|Göran|Hiro|Inês|Wojciech")} ` +
      `${oneOf("Adeyemi|van Dijk|Müller|O'Neill|Park|Šimek|Tanaka|Żak")} ${below(900)}`,
    /** @param {number} count */
    words: (count) => Array.from({ length: count }, () => oneOf(
      "the|export|fails|when|a|Customer|uploads|large|files|and|retry|does|not|help|since|release|Billing|page|is|slow|after|login")).join(" "),
  };
}

/** @type {<T>(count: number, make: (random: ReturnType<typeof dice>, index: number) => T) => T[]} */
const many = (count, make) => {
  const random = dice();
  return Array.from({ length: count }, (_, index) => make(random, index));
};

/** @type {Record<string, () => unknown>} */
export const samples = {
  log: () => many(9000, ({ below, oneOf, instant }) =>
    `${instant()} ${oneOf("INFO|INFO|INFO|DEBUG|WARN|ERROR")} [${oneOf("auth|billing|mailer|search|gateway")}] ` +
    `10.${below(4)}.${below(8)}.${below(250)} ${oneOf("GET|GET|POST|DELETE")} /v2/${oneOf("users|orders|files")}/${below(9000)} ` +
    `status=${oneOf("200|200|200|204|404|500|503")} user=${below(700)} in ${below(1500)}ms` +
    (below(50) ? "" : ` ${oneOf("upstream Timeout|connection reset|NullPointerException")}`)).join("\n"),

  csv: () => ["id,customer,country,placed,amount", ...many(16000, ({ name, oneOf, instant, price }, id) =>
    [id, name(), oneOf("DE|FR|JP|US|BR"), instant(), price()].join())].join("\n") + "\n",

  // As a spreadsheet saves it, with quotes and CRLF.
  sheet: () => ["sku,title,note,price", ...many(13000, ({ below, words, price }, id) =>
    `A-${id},"${words(3)}, size ${below(48)}",${below(3) ? words(6) : `"said ""${words(4)}"""`},${price()}`)].join("\r\n"),

  orders: () => many(6500, ({ below, name, oneOf, instant, price }, id) => ({
    id, buyer: name(), repeats: below(6500), placed: instant(), amount: price(),
    status: oneOf("paid|paid|open|refunded"), tags: [oneOf("gift|rush|b2b"), oneOf("web|app|phone")],
  })),

  issues: () => many(2200, ({ below, oneOf, instant, words }, number) => ({
    number, title: words(6), state: oneOf("open|closed"), created_at: instant(),
    user: { login: `dev${below(120)}`, email: `Dev${below(120)}@${oneOf("example.com|example.org|corp.example")}` },
    labels: Array.from({ length: below(4) }, () => ({ name: oneOf("bug|docs|p1|p2|ui|api") })),
    body: `## Summary\n${words(25)}.\nSee #${below(2200)} and https://example.com/wiki/${below(300)}.\n- [${oneOf(" |x")}] ${words(5)}`,
  })),

  html: () => many(3800, ({ below, words, price }, id) =>
    `<div class="item" id="i${id}">\n  <h2><a href="/p/${below(3000)}?ref=list">${words(4)}</a></h2>\n` +
    `  <p>${words(22)} &amp; more.</p>\n  <span class="price">$${price().toFixed(2)}</span>\n</div>`).join("\n"),

  jsonl: () => many(9000, ({ below, oneOf, instant }) => JSON.stringify(
    { at: instant(), event: oneOf("view|view|click|buy"), user: `u${below(800)}`, props: { page: `/p/${below(60)}`, ms: below(4000) } })).join("\n"),
};
