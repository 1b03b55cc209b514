for (let i = 0; i < 2000; i++) {
  const encoding = pick(undefined, "utf-8", "hex", "base64", "base64url", "latin1", "binary", "ascii");
  const bytes = Buffer.from(Array.from({ length: below(12) }, () => pick(97, 98, below(256)))), text = pick("a", "ab", "é😀", "");
  const [start, end] = [below(8), below(14)];
  record([bytes, encoding, text, start, end], () => [
    bytes.toString(encoding, start, end), Buffer.from(bytes.toString(encoding), encoding), Buffer.byteLength(text), bytes.slice(start, end),
    text && [bytes.indexOf(text, start), bytes.lastIndexOf(text), bytes.includes(98), Buffer.alloc(end, text)],
    bytes.equals(Buffer.from(text)), bytes.compare(Buffer.from(text)), Buffer.concat([bytes, Buffer.from(text, "utf16le")], end),
    bytes.length > 7 && [bytes.readUInt32BE(1), bytes.readInt16LE(), `${bytes.readBigUInt64LE()}`, bytes.writeUint16BE(start, 2), bytes],
  ]);
}
