// input lists every IANA time zone.
for (const timeZone of input) {
  for (let i = 0; i < 6; i++) {
    const date = new Date(Date.UTC(1990, 0) + below(1.1e12)), locale = pick("en-US", pick(...LOCALES));
    const options = { timeZone, timeZoneName: pick("short", "long", "longOffset") };
    record([date, locale, options], () => date.toLocaleString(locale, options));
  }
}
