// TextEncoder and TextDecoder.
/** @param {Natives} natives */
(natives) => {
  "use strict";

  const { encodeText, encodingName, decodeText } = natives;

  class TextEncoder {
    get encoding() { return "utf-8"; }
    get [Symbol.toStringTag]() { return "TextEncoder"; }

    encode(text = "") { return encodeText(`${text}`); }

    /** @type {(text: string, target: Uint8Array) => {read: number, written: number}} */
    encodeInto(text, target) {
      // One unit more than can fit, so that the cut never splits a pair that is then written.
      const bytes = encodeText(`${text}`.slice(0, target.length + 1));
      const [fitting, written] = decodeText(bytes.subarray(0, target.length), "utf-8", false);
      target.set(bytes.subarray(0, written));
      return { read: fitting.length, written };
    }
  }

  /** @param {unknown} input */
  const asBytes = (input) => {
    if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
    if (input instanceof ArrayBuffer || input instanceof SharedArrayBuffer) return new Uint8Array(input);
    throw new TypeError("TextDecoder takes an ArrayBuffer or a typed array, such as new Uint8Array(numbers)");
  };

  class TextDecoder {
    #encoding;
    #fatal;
    #ignoreBOM;
    // What a stream carries from one call to the next.
    #pending = new Uint8Array();
    #started = false;

    /** @param {{fatal?: boolean, ignoreBOM?: boolean} | null} [options] */
    constructor(label = "utf-8", options = {}) {
      this.#encoding = encodingName(`${label}`);
      if (!this.#encoding || this.#encoding === "replacement") {
        throw new RangeError(`The "${label}" encoding is not supported`);
      }
      this.#fatal = Boolean(options?.fatal);
      this.#ignoreBOM = Boolean(options?.ignoreBOM);
    }

    get encoding() { return this.#encoding; }
    get fatal() { return this.#fatal; }
    get ignoreBOM() { return this.#ignoreBOM; }
    get [Symbol.toStringTag]() { return "TextDecoder"; }

    /** @type {(input?: unknown, options?: {stream?: boolean} | null) => string} */
    decode(input = new Uint8Array(), options = {}) {
      let bytes = asBytes(input);
      if (this.#pending.length > 0) {
        const joined = new Uint8Array(this.#pending.length + bytes.length);
        joined.set(this.#pending);
        joined.set(bytes, this.#pending.length);
        bytes = joined;
      }
      const final = !options?.stream;
      const [text, used, valid] = decodeText(bytes, this.#encoding, final);
      const dropBOM = !this.#started && !this.#ignoreBOM && this.#encoding.startsWith("utf-") && text[0] === "\ufeff";
      this.#pending = bytes.slice(used);
      this.#started = !final && (this.#started || text !== "");
      if (this.#fatal && !valid) throw new TypeError(`The encoded data was not valid for encoding ${this.#encoding}`);
      return dropBOM ? text.slice(1) : text;
    }
  }

  /** Reads UTF-8, or UTF-16 that starts with its mark. @type {(taker: string, bytes: Uint8Array) => string} */
  const decodeFile = (taker, bytes) => {
    /** @type {Record<string, string>} */
    const byMark = { fffe: "utf-16le", feff: "utf-16be" };
    const encoding = byMark[bytes.subarray(0, 2).toHex()] ?? "utf-8";
    const [text, , valid] = decodeText(bytes, encoding, true);
    if (!valid) throw new TypeError(`${taker}: the bytes are not ${encoding}. Decode them first, as in new TextDecoder("windows-1252").decode(bytes)`);
    return text[0] === "\ufeff" ? text.slice(1) : text;
  };

  return { TextEncoder, TextDecoder, decodeFile };
};
