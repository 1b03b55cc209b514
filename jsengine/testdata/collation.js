const LATIN = "aAbcCdeEhiIlnoOsSuvwyzZ";
/** @type {Record<string, string>} */
const LETTERS = {
  ar: "ابتثجحسعمنهوي", bn: "অআইকখগতনমরস", cs: "čřšžáéěůchch", da: "æøåÆØÅ", de: "äöüßÄÖÜ", el: "αάβγεέησςωΑΩ", es: "ñÑáéíóú",
  fi: "åäöÅÄÖ", fr: "éèêëàçœÉô", he: "אבגדכךמםשת", hi: "अआइकखगतनमरसािी", hu: "áéöőüűcszs", ja: "あいかがアイカガ山田東京佐藤",
  ko: "가나다김이박한", nb: "æøåÆØÅ", pl: "ąćęłńóśźżŁ", pt: "ãõçáêÁ", ro: "ăâîșțȘ", ru: "абвеёжийяАЕЁЯ", sv: "åäöÅÄÖ", th: "กขคงจเแาิ",
  tr: "çğıİöşüÇ", uk: "абгґеєиіїйяІ", ur: "ابپتٹجچکگہی", vi: "ăâđêôơưáàạ", zh: "张王李赵陈刘中国北京上海",
};
for (let i = 0; i < 20000; i++) {
  const locale = pick(...LOCALES), own = LETTERS[locale.slice(0, 2)] ?? "éèüñÉøåß";
  /** @type {(most: number) => string} */
  const word = (most) => Array.from({ length: below(most) }, () => pick(...pick(LATIN, LATIN, own, own, "0012359", " -_.,/@(+$", "яαé😀"))).join("");
  const start = word(3), a = start + word(4), b = pick(start, start.toUpperCase()) + word(4);
  const options = maybe(0.5, {
    numeric: maybe(0.5, true),
    sensitivity: maybe(0.4, "base", "accent", "case"),
    ignorePunctuation: maybe(0.2, true),
    caseFirst: maybe(0.2, "upper", "lower"),
  });
  record([a, b, locale, options], () => (i % 2 ? a.localeCompare(b, locale, options) : new Intl.Collator(locale, options).compare(a, b)));
}
