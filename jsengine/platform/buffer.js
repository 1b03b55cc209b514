// Node's Buffer, and gunzip, which returns one.
/** @param {Natives} natives */
(natives) => {
  "use strict";

  const { encodeText, decodeText, define } = natives;
  const inflate = natives.find("gunzip"), indexOfBytes = natives.find("indexOfBytes");
  const { indexOf, fill } = Uint8Array.prototype;

  /** @param {string} text */
  const fromBase64 = (text) => {
    // Node skips what does not belong, and so makes garbage of a data: URL or of plain text.
    try {
      return Uint8Array.fromBase64(text, { alphabet: text.includes("-") || text.includes("_") ? "base64url" : "base64" });
    } catch {
      const stray = /[^\w+/=\s-]/.exec(text);
      const cause = stray ? `it has ${JSON.stringify(stray[0])} at ${stray.index}` : "it is cut off, or its padding is misplaced";
      throw new SyntaxError(`${JSON.stringify(text.slice(0, 40))} is not base64: ${cause}`);
    }
  };

  /** @param {Uint8Array} bytes */
  const toLatin1 = (bytes) => {
    const PIECE = 8192, pieces = [];
    for (let at = 0; at < bytes.length; at += PIECE) pieces.push(Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + PIECE)));
    return pieces.join("");
  };

  /** @type {<List extends Uint8Array | Uint16Array>(units: List, text: string) => List} */
  const withCodes = (units, text) => {
    for (let i = 0; i < text.length; i++) units[i] = text.charCodeAt(i);
    return units;
  };

  /** @typedef {{toBytes(text: string): Uint8Array, toText(bytes: Uint8Array): string}} Encoding */
  /** @type {Record<string, Encoding>} */
  const ENCODINGS = {
    utf8: { toBytes: encodeText, toText: (bytes) => decodeText(bytes, "utf-8", true)[0] },
    hex: { toBytes: (text) => Uint8Array.fromHex(text), toText: (bytes) => bytes.toHex() },
    base64: { toBytes: fromBase64, toText: (bytes) => bytes.toBase64() },
    base64url: { toBytes: fromBase64, toText: (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true }) },
    latin1: { toBytes: (text) => withCodes(new Uint8Array(text.length), text), toText: toLatin1 },
    ascii: { toBytes: (text) => withCodes(new Uint8Array(text.length), text), toText: (bytes) => toLatin1(bytes.map((byte) => byte & 127)) },
    utf16le: {
      toBytes: (text) => new Uint8Array(withCodes(new Uint16Array(text.length), text).buffer),
      toText: (bytes) => decodeText(bytes.subarray(0, bytes.length & ~1), "utf-16le", true)[0],
    },
  };

  /** @param {unknown} name */
  const encodingCalled = (name = "utf8") => {
    const key = `${name}`.toLowerCase().replace("-", "").replace("binary", "latin1").replace("ucs2", "utf16le");
    if (Object.hasOwn(ENCODINGS, key)) return ENCODINGS[key];
    throw new TypeError(`Buffer has no encoding ${name}, only ${Object.keys(ENCODINGS).join(", ")}. TextDecoder reads others.`);
  };

  /** @param {Uint8Array} bytes */
  const adopt = (bytes) => new Buffer(/** @type {ArrayBuffer} */ (bytes.buffer), bytes.byteOffset, bytes.length);

  /** Takes off the encoding that may end a list of optional arguments. @param {any[]} rest */
  const popEncoding = (rest) => (typeof rest.at(-1) === "string" ? rest.pop() : undefined);

  class Buffer extends Uint8Array {
    /** @param {any} value @param {any} [encodingOrOffset] @param {number} [length] */
    constructor(value, encodingOrOffset, length) {
      if (typeof value === "string") super(Buffer.from(value, encodingOrOffset));
      else super(value, encodingOrOffset, length);
    }

    /** @type {(value: any, encodingOrOffset?: any, length?: any) => Buffer} */
    static from(value, encodingOrOffset, length) {
      if (typeof value === "string") return adopt(encodingCalled(typeof encodingOrOffset === "string" ? encodingOrOffset : undefined).toBytes(value));
      if (value instanceof String) return Buffer.from(`${value}`, encodingOrOffset);
      if (value instanceof ArrayBuffer) return new Buffer(value, encodingOrOffset, length);
      if (value?.type === "Buffer") return new Buffer(value.data);
      if (typeof value?.length === "number") return new Buffer(value);
      return Buffer.from(natives.textOf("Buffer.from", value));
    }

    /** @type {(size: number, value?: any, encoding?: string) => Buffer} */
    static alloc(size, value = 0, encoding = undefined) { return new Buffer(size).fill(value, 0, size, encoding); }
    /** @param {number} size */
    static allocUnsafe(size) { return new Buffer(size); }
    /** @param {unknown} value */
    static isBuffer(value) { return value instanceof Buffer; }
    /** @type {(value: any, encoding?: string) => number} */
    static byteLength(value, encoding) { return value?.byteLength ?? Buffer.from(value, encoding).length; }

    /** @type {(pieces: Uint8Array[], size?: number) => Buffer} */
    static concat(pieces, size = pieces.reduce((sum, piece) => sum + piece.length, 0)) {
      const whole = new Buffer(size);
      let at = 0;
      for (const piece of pieces) at += Buffer.prototype.copy.call(natives.bytesOf("Buffer.concat", piece), whole, at);
      return whole;
    }

    /** @type {(a: Uint8Array, b: Uint8Array) => number} */
    static compare(a, b) {
      let i = 0;
      while (i < a.length && a[i] === b[i]) i++;
      return Math.sign((a[i] ?? -1) - (b[i] ?? -1));
    }

    /** @type {(encoding?: string, start?: number, end?: number) => string} */
    toString(encoding = undefined, start = 0, end = this.length) { return encodingCalled(encoding).toText(this.subarray(Math.max(start, 0), Math.max(end, 0))); }
    toLocaleString() { return this.toString(); }
    toJSON() { return { type: "Buffer", data: [...this] }; }
    /** @param {Uint8Array} other */
    equals(other) { return this.length === natives.bytesOf("equals", other).length && indexOfBytes(this, other) === 0; }
    /** @type {(other: Uint8Array, ...ranges: number[]) => number} */
    compare(other, otherStart, otherEnd, start, end) { return Buffer.compare(this.subarray(start, end), other.subarray(otherStart, otherEnd)); }
    /** @type {(start?: number, end?: number) => Buffer} */
    slice(start, end) { return /** @type {Buffer} */ (this.subarray(start, end)); }

    /** @type {(target: Uint8Array, at?: number, start?: number, end?: number) => number} */
    copy(target, at = 0, start = 0, end = this.length) {
      const piece = this.subarray(start, Math.min(end, start + target.length - at));
      target.set(piece, at);
      return piece.length;
    }

    /** @type {(text: string, ...rest: any[]) => number} */
    write(text, ...rest) {
      const encoding = encodingCalled(popEncoding(rest)), [at = 0, most = Infinity] = rest;
      const bytes = adopt(encoding.toBytes(text));
      let size = Math.min(most, this.length - at);
      // A character is written whole or not at all.
      while (encoding === ENCODINGS.utf8 && (bytes[size] & 0xc0) === 0x80) size--;
      return bytes.copy(this, at, 0, encoding === ENCODINGS.utf16le ? size & ~1 : size);
    }

    /** @type {(value: any, ...rest: any[]) => this} */
    fill(value, ...rest) {
      const encoding = popEncoding(rest), [start = 0, end = this.length] = rest;
      if (typeof value === "number") return /** @type {this} */ (fill.call(this, value, start, end));
      const pattern = Buffer.from(value, encoding);
      for (let at = start; at < end; at++) this[at] = pattern[(at - start) % pattern.length];
      return this;
    }

    /** @type {(value: any, from?: any, encoding?: string) => number} */
    indexOf(value, from = 0, encoding = undefined) {
      if (typeof from === "string") return this.indexOf(value, 0, from);
      if (typeof value === "number") return indexOf.call(this, value & 0xff, from);
      const rest = this.subarray(from), found = indexOfBytes(rest, Buffer.from(value, encoding));
      return found < 0 ? found : found + this.length - rest.length;
    }

    /** @type {(value: any, from?: any, encoding?: string) => boolean} */
    includes(value, from, encoding) { return this.indexOf(value, from, encoding) >= 0; }

    /** @type {(value: any, ...rest: any[]) => number} */
    lastIndexOf(value, ...rest) {
      const wanted = Buffer.from(typeof value === "number" ? [value] : value, popEncoding(rest)), [from = this.length] = rest;
      return toLatin1(this).lastIndexOf(toLatin1(wanted), from < 0 ? from + this.length : from);
    }
  }

  for (const name of ["UInt8", "Int8", "UInt16", "Int16", "UInt32", "Int32", "BigUInt64", "BigInt64", "Float", "Double"]) {
    const type = { Float: "Float32", Double: "Float64" }[name] ?? name.replace("UI", "Ui");
    /** @type {(bytes: Buffer) => any} */
    const view = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const bits = Number(type.replace(/\D/g, ""));
    const least = type.includes("Uint") ? 0n : -(2n ** BigInt(bits - 1)), most = least + 2n ** BigInt(bits) - 1n;
    for (const order of name.endsWith("8") ? [""] : ["LE", "BE"]) {
      for (const spelling of [name, name.replace("UI", "Ui")]) {
        define(Buffer.prototype, `read${spelling}${order}`, /** @this {Buffer} */ function (at = 0) {
          return view(this)[`get${type}`](at, order === "LE");
        });
        define(Buffer.prototype, `write${spelling}${order}`, /** @this {Buffer} @param {number} value */ function (value, at = 0) {
          if (name.includes("Int") && (value < least || value > most)) throw new RangeError(`${value} does not fit: ${name} is from ${least} to ${most}`);
          view(this)[`set${type}`](at, value, order === "LE");
          return at + bits / 8;
        });
      }
    }
  }

  /** @param {unknown} bytes */
  const gunzip = (bytes) => inflate(natives.bytesOf("codemode.gunzip", bytes), (size) => new Buffer(size));

  return { Buffer, gunzip };
};
