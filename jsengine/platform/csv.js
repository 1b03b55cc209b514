// CSV.
/** @param {Natives} natives */
(natives) => {
  "use strict";

  const parse = natives.find("parseCSV"), write = natives.find("writeCSV");

  const CSV = {
    /** @type {(text: unknown, options?: Options) => unknown[]} */
    parse: (text, options) => parse(natives.textOf("CSV.parse", text), natives.unlessIndex(options)),
    /** @type {(rows: unknown, options?: Options) => string} */
    stringify: (rows, options) => write(rows, natives.unlessIndex(options)),
  };

  return { CSV };
};
