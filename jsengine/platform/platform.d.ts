/** What core.js hands to each file that it loads. Go answers all of it. */
interface Natives {
  fillRandom(bytes: Uint8Array): void;
  parseURL(text: string, base?: string): string[] | undefined;
  setURL(href: string, part: string, value: string): string[] | undefined;
  encodeText(text: string): Uint8Array;
  encodingName(label: string): string;
  decodeText(bytes: Uint8Array, encoding: string, final: boolean): [text: string, used: number, valid: boolean];
  collate(a: string, b: string, order: string): number;
}

// What QuickJS has beyond TypeScript's library for ECMAScript.
interface JSON {
  rawJSON(text: string): unknown;
  isRawJSON(value: unknown): boolean;
}
declare var performance: { now(): number; readonly timeOrigin: number };
declare var DOMException: new (message: string, name: string) => Error;
