for (let i = 0; i < 12000; i++) {
  const locale = pick(...LOCALES), digits = ["numeric", "2-digit"], names = ["long", "short", "narrow"];
  const styles = ["full", "long", "medium", "short"], ofDate = pick(0, 0.75, 0.75), ofTime = pick(0, 0.75);
  /** @type {any} */
  const options = random() < 0.25 ? { dateStyle: maybe(0.8, ...styles), timeStyle: maybe(0.6, ...styles) } : {
    weekday: maybe(0.25, ...names),
    year: maybe(ofDate, ...digits),
    month: maybe(ofDate, ...digits, ...names),
    day: maybe(ofDate, ...digits),
    hour: maybe(ofTime, ...digits),
    minute: maybe(ofTime, ...digits),
    second: maybe(ofTime / 2, ...digits),
    timeZoneName: maybe(0.2, "short", "long", "shortOffset", "longOffset"),
  };
  if (options.minute && options.second) options.fractionalSecondDigits = maybe(0.2, 1, 2, 3);
  // V8 counts twelve Japanese hours from 0 or from 1, by which other fields there are.
  if (locale !== "ja-JP") Object.assign(options, { hour12: maybe(0.25, true, false), hourCycle: maybe(0.1, "h12", "h23") });
  options.timeZone = pick("UTC", "America/New_York", "Europe/Berlin", "Asia/Kolkata", "america/sao_paulo", "Australia/Sydney", "+05:45");
  const date = new Date(Date.UTC(1995, 0) + below(1.3e12));
  const method = pick("toLocaleString", "toLocaleDateString", "toLocaleTimeString", "format", "formatToParts");
  /** @type {any} */
  const taker = method.startsWith("to") ? date : undefined;
  record([date, method, locale, options], () =>
    taker ? taker[method](locale, options) : /** @type {any} */ (new Intl.DateTimeFormat(locale, options))[method](date));
}
