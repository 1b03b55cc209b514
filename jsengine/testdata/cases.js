// The start of each script that node_test.go runs both here and in Node.
let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
/** @type {(count: number) => number} */
const below = (count) => Math.floor(random() * count);
/** @type {(...values: any[]) => any} */
const pick = (...values) => values[below(values.length)];
/** @type {(chance: number, ...values: any[]) => any} */
const maybe = (chance, ...values) => (random() < chance ? pick(...values) : undefined);

const LOCALES = `en-US en-GB en-AU en-CA en-IE en-IN en-NZ en-SG en-ZA ar ar-AE ar-EG ar-SA bn cs da de-DE de-AT de-CH el
  es es-419 es-AR es-CL es-CO es-MX es-US fi fr-FR fr-BE fr-CA fr-CH he hi-IN hu id it ja-JP ko nb nl nl-BE pl pt-BR pt-PT
  ro ru sv-SE th tr uk ur vi zh-CN zh-HK zh-TW`.split(/\s+/);

/** @type {[string, string][]} */
const results = [];
/** @type {(name: unknown, run: () => unknown) => void} */
const record = (name, run) => {
  let result;
  try {
    result = run();
  } catch (error) {
    result = /** @type {Error} */ (error).name;
  }
  results.push([JSON.stringify(name), typeof result === "string" ? result : `${JSON.stringify(result)}`]);
};
