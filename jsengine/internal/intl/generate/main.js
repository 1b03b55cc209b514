// Writes ../data from the Unicode CLDR, as the ICU inside Node applies it. It asks Intl to format samples
// and keeps the patterns, so Go needs no copy of ICU's rules for choosing among them.
// Usage: node main.js [LOCALE...]
import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { dateData } from "./dates.js";
import { numberData } from "./numbers.js";
import { Patterns } from "./patterns.js";
import { zoneData } from "./zones.js";

// A bare language also stands for its usual region: de for de-DE.
const LOCALES = `en en-GB en-AU en-CA en-IE en-IN en-NZ en-SG en-ZA ar ar-AE ar-EG ar-SA bn cs da de de-AT de-CH el
  es es-419 es-AR es-CL es-CO es-MX es-US fi fr fr-BE fr-CA fr-CH he hi hu id it ja ko nb nl nl-BE pl pt pt-PT
  ro ru sv th tr uk ur vi zh zh-HK zh-TW`.split(/\s+/);

/** @type {(name: string, data: unknown) => void} */
const write = (name, data) =>
  writeFileSync(new URL(`../data/${name}.json.gz`, import.meta.url), gzipSync(JSON.stringify(data), { level: 9 }));

/** @type {Record<string, string>} The file of each tag. */
const files = { no: "nb", "no-NO": "nb" };
for (const locale of LOCALES) {
  const { language, script, region } = new Intl.Locale(locale).maximize();
  for (const tag of [locale, `${language}-${region}`, `${language}-${script}-${region}`]) files[tag] = locale;
}
Object.assign(files, { "zh-Hans": "zh", "zh-Hant": "zh-TW" });
write("locales", files);

const chosen = process.argv.slice(2);
if (chosen.length === 0) write("zones", zoneData(LOCALES, (locale, names) => write(`zones.${locale}`, names)));
for (const locale of chosen.length > 0 ? chosen : LOCALES) {
  const patterns = new Patterns();
  const { numberingSystem } = new Intl.NumberFormat(locale).resolvedOptions();
  const digits = [..."0123456789"].map((digit) => Number(digit).toLocaleString(locale));
  const numbers = numberData(locale, patterns), dates = dateData(locale, digits, patterns);
  write(locale, { numberingSystem, digits, numbers, dates, patterns: patterns.list });
}
