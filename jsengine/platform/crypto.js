// The random numbers and digests of the Web Crypto API, and Node's createHash and createHmac.
/** @param {Natives} natives */
(natives) => {
  "use strict";

  const { fillRandom } = natives;
  const digest = natives.find("digest");

  const MAX_BYTES = 65536;

  /** Copies text or bytes, which the script may change later. @type {(taker: string, data: unknown, encoding?: string) => Uint8Array} */
  const bytesOf = (taker, data, encoding) =>
    natives.load("buffer").Buffer.from(typeof data === "string" ? data : natives.bytesOf(taker, data, "a string or bytes"), encoding);

  /** @param {Uint8Array[]} pieces @returns {Uint8Array} */
  const concat = (pieces) => (pieces.length === 1 ? pieces[0] : natives.load("buffer").Buffer.concat(pieces));

  /** @param {(bytes: Uint8Array) => Uint8Array} sumOf */
  const newHash = (sumOf) => {
    /** @type {Uint8Array[]} */
    const pieces = [];
    return {
      /** @param {unknown} data @param {string} [encoding] */
      update(data, encoding) {
        pieces.push(bytesOf("update", data, encoding));
        return this;
      },
      /** @param {string} [encoding] */
      digest(encoding) {
        const sum = natives.load("buffer").Buffer.from(sumOf(concat(pieces)));
        return encoding ? sum.toString(encoding) : sum;
      },
    };
  };

  const crypto = {
    subtle: {
      /** @type {(algorithm: any, data: unknown) => Promise<ArrayBufferLike>} */
      digest: async (algorithm, data) => digest(`${algorithm?.name ?? algorithm}`, natives.bytesOf("crypto.subtle.digest", data)).buffer,
    },

    /** @param {string} algorithm */
    createHash: (algorithm) => newHash((bytes) => digest(`${algorithm}`, bytes)),

    /** @param {string} algorithm @param {unknown} key */
    createHmac(algorithm, key) {
      const secret = bytesOf("createHmac", key);
      return newHash((bytes) => digest(`${algorithm}`, bytes, secret));
    },

    /** @param {Uint8Array} array */
    getRandomValues(array) {
      if (!ArrayBuffer.isView(array) || !/(Int|Uint)\d/.test(array[Symbol.toStringTag])) {
        throw new DOMException("getRandomValues takes a typed array of integers", "TypeMismatchError");
      }
      if (array.byteLength > MAX_BYTES) {
        throw new DOMException(`${array.byteLength} bytes were asked for, and the limit is ${MAX_BYTES}`, "QuotaExceededError");
      }
      fillRandom(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
      return array;
    },

    randomUUID() {
      const bytes = new Uint8Array(16);
      fillRandom(bytes);
      bytes[6] = (bytes[6] & 0x0f) | 0x40; // version 4
      bytes[8] = (bytes[8] & 0x3f) | 0x80; // the variant of RFC 9562
      return bytes.toHex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
    },
  };

  return { crypto };
};
