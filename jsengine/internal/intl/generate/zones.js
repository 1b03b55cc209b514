// The names of time zones, for ../zone.go.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const MINUTE = 60e3, STEP = 20 * 864e5, LAST = Date.UTC(2030, 0);

/** Intl lists no aliases, such as Asia/Kolkata, so the names come from the database that Go ships. */
const allZones = () => {
  const root = execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim();
  const archive = readFileSync(`${root}/lib/time/zoneinfo.zip`, "latin1");
  return [...archive.matchAll(/PK\x03\x04[^]{26}([\w/+-]+?)TZif/g)].map(([, name]) => name).filter((name) => name !== "Factory");
};

/** @type {(locale: string, timeZone: string, timeZoneName: any) => (time: number) => string} */
const namer = (locale, timeZone, timeZoneName) => {
  const format = new Intl.DateTimeFormat(locale, { timeZone, timeZoneName });
  return (time) => format.formatToParts(time).find(({ type }) => type === "timeZoneName")?.value ?? "";
};

/**
 * Divides a zone's history into eras, within which an offset has one name. Each offset gets a moment that shows it.
 * @param {string} zone
 */
const erasOf = (zone) => {
  const nameAt = namer("en", zone, "long"), offsetText = namer("en", zone, "longOffset");
  /** @param {number} time */
  const offsetAt = (time) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = /([+-])(\d+):(\d+):?(\d+)?/.exec(offsetText(time)) ?? [];
    return (sign === "-" ? -1 : 1) * (+hours * 3600 + +minutes * 60 + +seconds);
  };
  /** @type {{from: number, moments: Map<number, number>}[]} */
  const eras = [{ from: 0, moments: new Map() }];
  for (let time = 0, former = ""; time < LAST; time += STEP) {
    const name = nameAt(time);
    if (name === former && time % (6 * STEP) !== 0) continue;
    const offset = offsetAt(time), known = eras[eras.length - 1].moments.get(offset);
    if (known !== undefined && nameAt(known) !== name) {
      let before = time - STEP, from = time;
      while (from - before > MINUTE) {
        const middle = Math.floor((before + from) / 2 / MINUTE) * MINUTE;
        if (nameAt(middle) === name) from = middle;
        else before = middle;
      }
      eras.push({ from, moments: new Map() });
    }
    eras[eras.length - 1].moments.set(offset, time);
    former = name;
  }
  return { eras, nameAt };
};

/**
 * Returns each zone's eras, in which an offset leads to a place in the lists that writeNames is given.
 * @type {(locales: string[], writeNames: (locale: string, names: string[][]) => void) => object}
 */
export function zoneData(locales, writeNames) {
  /** @type {Map<string, {place: number, zone: string, time: number}>} One example of each English name. */
  const examples = new Map();
  /** @param {string} zone */
  const describe = (zone) => {
    const { eras, nameAt } = erasOf(zone), shortNamers = ["en-US", "en-GB"].map((locale) => namer(locale, zone, "short"));
    /** @type {(time: number) => number} */
    const placeAt = (time) => {
      // A few zones have a short name of their own, as London's summer has.
      const key = [nameAt(time), ...shortNamers.map((shortNameAt) => shortNameAt(time).replace(/^GMT[+-].*/, ""))].join();
      const example = examples.get(key) ?? { place: examples.size, zone, time };
      examples.set(key, example);
      return example.place;
    };
    return eras.map(({ from, moments }) => ({
      from: from / 1000,
      names: Object.fromEntries([...moments].filter(([, time]) => !/^GMT[+-]/.test(nameAt(time))).map(([offset, time]) => [offset, placeAt(time)])),
    }));
  };

  /** @type {Record<string, object>} */
  const described = {};
  const zones = Object.fromEntries(allZones().map((name) => {
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions();
    return [name.toLowerCase(), { name, eras: timeZone === "UTC" ? describe(name) : (described[timeZone] ??= describe(timeZone)) }];
  }));

  for (const locale of locales) {
    // A name that is only the offset is left empty, since it differs between the zones that share it.
    writeNames(locale, [...examples.values()].map(({ zone, time }) => ["short", "long"].map((style) => {
      const name = namer(locale, zone, style)(time);
      return /\p{Nd}/u.test(name) ? "" : name;
    })));
  }
  return zones;
}
