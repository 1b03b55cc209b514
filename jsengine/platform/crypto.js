// The random numbers and digests of the Web Crypto API, and Node's createHash.
/** @param {Natives} natives */
(natives) => {
  "use strict";

  const { fillRandom } = natives;
  const digest = natives.find("digest");

  const MAX_BYTES = 65536;

  const crypto = {
    subtle: {
      /** @type {(algorithm: any, data: unknown) => Promise<ArrayBufferLike>} */
      digest: async (algorithm, data) => digest(`${algorithm?.name ?? algorithm}`, natives.bytesOf("crypto.subtle.digest", data)).buffer,
    },

    /** @param {string} algorithm */
    createHash(algorithm) {
      const { Buffer } = natives.load("buffer");
      /** @type {Uint8Array[]} */
      const pieces = [];
      return {
        /** @param {unknown} data @param {string} [encoding] */
        update(data, encoding) {
          pieces.push(Buffer.from(data, encoding));
          return this;
        },
        /** @param {string} [encoding] */
        digest(encoding) {
          const sum = Buffer.from(digest(`${algorithm}`, pieces.length === 1 ? pieces[0] : Buffer.concat(pieces)));
          return encoding ? sum.toString(encoding) : sum;
        },
      };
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
