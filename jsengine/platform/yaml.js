// YAML, under the names of both the yaml and the js-yaml packages.
/** @param {Natives} natives */
(natives) => {
  "use strict";

  const read = natives.find("parseYAML"), write = natives.find("writeYAML");

  /** @type {(text: unknown, options?: Options) => unknown[]} */
  const parseAll = (text, options) => {
    if (natives.unlessIndex(options) !== undefined) throw new TypeError("YAML.parse takes no options, and always applies merge keys");
    return read(natives.textOf("YAML.parse", text));
  };

  /** @type {(text: unknown, options?: Options) => unknown} */
  const parse = (text, options) => {
    // A separator at either end of a file starts no document that anyone meant.
    const documents = parseAll(text, options).filter((document) => document !== null);
    if (documents.length > 1) throw new SyntaxError(`YAML.parse: the text has ${documents.length} documents. Use YAML.parseAll, which returns an array`);
    return documents[0] ?? null;
  };

  /** @type {(value: unknown, options?: Options | null, indent?: number) => string} */
  const stringify = (value, options, indent) => write(value, options === null && indent ? { indent } : natives.unlessIndex(options ?? undefined));

  return { YAML: { parse, parseAll, stringify, load: parse, loadAll: parseAll, dump: stringify } };
};
