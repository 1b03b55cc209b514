/** What the engine hands to the prelude. The package comment in doc.go has the contract. */
interface EngineServices {
  host(op: number, ...args: unknown[]): any;
  serialize(value: unknown): string | undefined;
  scriptStack(): string;
  gunzip(bytes: unknown): Uint8Array;
  diff(before: unknown, after: unknown, options?: object): string;
  unhandled(): unknown[];
}
