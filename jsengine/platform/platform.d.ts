/** What core.js hands to each file that it loads. */
interface Natives {
  fillRandom(bytes: Uint8Array): void;
  parseURL(text: string, base?: string): string[] | undefined;
  setURL(href: string, part: string, value: string): string[] | undefined;
  encodeText(text: string): Uint8Array;
  encodingName(label: string): string;
  decodeText(bytes: Uint8Array, encoding: string, final: boolean): [text: string, used: number, valid: boolean];
  find<Name extends keyof Library>(name: Name): Library[Name];

  define(target: object, name: string, value: unknown): void;
  defineMethods(target: object, methods: Record<string, (...args: any[]) => unknown> & ThisType<any>): void;
  load(file: string): any;
  NativeDate: DateConstructor;
  /** Returns a string, or the text of a file's bytes. Anything else is a TypeError that names the taker. */
  textOf(taker: string, value: unknown): string;
  bytesOf(taker: string, value: unknown, wanted?: string): Uint8Array;
  /** Drops the index that `map` passes where the options would be. */
  unlessIndex(options: Options): Options;
}

type Locales = string | string[] | undefined;
type Options = object | undefined;

/** The functions of library.go. */
interface Library {
  compare(a: string, b: string, locales: Locales, options: Options): number;
  formatNumber(value: number | string, locales: Locales, options: Options, inParts: boolean): unknown;
  formatDate(time: number, locales: Locales, options: Options, inParts: boolean, method: number): unknown;
  resolveOptions(kind: number, locales: Locales, options: Options): { locale: string };
  supportedLocales(locales: Locales): string[];
  fromWallTime(wall: number): number;
  parseWallTime(parse: (text: string) => number, text: string): number;
  parseCSV(text: string, options: Options): unknown[];
  writeCSV(rows: unknown, options: Options): string;
  parseYAML(text: string): unknown[];
  writeYAML(value: unknown, options: Options): string;
  parseDocument(text: string, isHTML: boolean, allocate: (size: number) => Uint8Array): Uint8Array;
  readNode(document: Uint8Array, isHTML: boolean, node: number, request: number, name?: string): string | null;
  searchNodes(document: Uint8Array, isHTML: boolean, node: number, request: number, text: string): number[];
  digest(algorithm: string, bytes: Uint8Array, hmacKey?: Uint8Array): Uint8Array;
  gunzip(bytes: Uint8Array, allocate: (size: number) => Uint8Array): Uint8Array;
  indexOfBytes(bytes: Uint8Array, wanted: Uint8Array): number;
  diff(before: string, after: string, options: Options): string;
}

// What QuickJS has beyond TypeScript's library for ECMAScript.
interface JSON {
  rawJSON(text: string): unknown;
  isRawJSON(value: unknown): boolean;
}
declare var performance: { now(): number; readonly timeOrigin: number };
declare var DOMException: new (message: string, name: string) => Error;
