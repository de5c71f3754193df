/**
 * Postgres's binary form of an array of text or bytes. The driver would send such an array as one string, which
 * it escapes and the server parses, at more cost than storing it. It sends a Buffer as it is.
 */
const ELEMENT_OIDS = { text: 25, bytea: 17 };
const HEAD_BYTES = 20;
const NULL_LENGTH = -1;

export type Element = string | Uint8Array | null;

export function binaryArray(type: keyof typeof ELEMENT_OIDS, elements: Element[]): Buffer {
  let size = HEAD_BYTES;
  for (const element of elements) size += 4 + (element === null ? 0 : Buffer.byteLength(element));
  const array = Buffer.allocUnsafe(size);
  // Dimensions, whether any may be null, the type, the length and the lower bound.
  let at = [1, 1, ELEMENT_OIDS[type], elements.length, 1].reduce(
    (to, word) => array.writeInt32BE(word, to),
    0,
  );
  for (const element of elements) {
    if (element === null) {
      at = array.writeInt32BE(NULL_LENGTH, at);
    } else if (typeof element === 'string') {
      const length = array.write(element, at + 4);
      at = array.writeInt32BE(length, at) + length;
    } else {
      array.set(element, at + 4);
      at = array.writeInt32BE(element.length, at) + element.length;
    }
  }
  return array;
}
