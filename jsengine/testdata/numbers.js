for (let i = 0; i < 12000; i++) {
  const locale = pick(...LOCALES), style = pick(undefined, "percent", "currency", "currency", "unit");
  const notation = style === "percent" ? undefined : maybe(0.35, "compact", "compact", "compact", "scientific", "engineering");
  const wordy = notation === undefined || notation === "compact";
  /** @type {any} */
  const options = {
    style: wordy ? style : undefined,
    notation,
    currency: pick("USD", "EUR", "gbp", "JPY", "INR", "CHF", "BRL", "SEK", "TRY", "CNY", "CAD", "RUB"),
    currencyDisplay: maybe(0.3, "code", "narrowSymbol", "name"),
    currencySign: notation ? undefined : maybe(0.2, "accounting"),
    unit: pick("byte", "megabyte", "second", "day", "kilometer-per-hour", "celsius", "kilogram", "liter"),
    unitDisplay: maybe(0.5, "long", "narrow"),
    compactDisplay: maybe(0.3, "long"),
    minimumFractionDigits: maybe(0.25, 0, 1, 2, 4),
    maximumFractionDigits: maybe(0.35, 0, 1, 2, 6),
    minimumSignificantDigits: maybe(0.05, 1, 3),
    maximumSignificantDigits: maybe(0.1, 1, 3, 5),
    minimumIntegerDigits: notation ? undefined : maybe(0.1, 2, 5),
    useGrouping: maybe(0.2, true, false, "min2", "auto"),
    signDisplay: maybe(0.2, "always", "exceptZero", "never", "negative"),
    roundingMode: maybe(0.15, "ceil", "floor", "trunc", "expand", "halfEven", "halfTrunc", "halfCeil", "halfFloor"),
    trailingZeroDisplay: maybe(0.1, "stripIfInteger"),
  };
  if (options.currencyDisplay === "name" && options.currency === "TRY") options.currency = "PLN";
  if (options.currencyDisplay !== "name" && random() < 0.1) options.currency = pick("KWD", "XOF", "QQQ", "VND", "NGN", "CLP");
  const size = pick(below(25), below(2000) / 8, Number(`${below(1e6)}e${below(16) - 8}`), Number(`${pick(1, 2, 5, 9.9995, 1.005)}e${below(14)}`));
  const value = pick(1, 1, -1) * size, inParts = random() < 0.2;
  record([value, locale, options], () => (inParts ? new Intl.NumberFormat(locale, options).formatToParts(value) : value.toLocaleString(locale, options)));
}
for (const locale of LOCALES) {
  for (const value of [NaN, Infinity, -Infinity, -0, 1e21, 1e-7, -(2n ** 70n), "12345678901234567890.125", "1e3", null]) {
    record([`${value}`, locale], () => new Intl.NumberFormat(locale).format(/** @type {any} */ (value)));
  }
}
