/** A text's meaning as a vector, stored with a signed byte for each dimension. */
export const DIMENSIONS = 384;

/** Only the direction matters, so the largest element is scaled to fill its byte. */
export function packVector(vector: Float32Array): Uint8Array {
  const scale = 127 / Math.max(...vector.map(Math.abs));
  return new Uint8Array(Int8Array.from(vector, (value) => Math.round(value * scale)).buffer);
}

/** The cosine of a vector with each of those that lie end to end in `packed`. NaN for one that is all zeros. */
export function cosinesWith(vector: Float32Array, packed: Uint8Array): Float32Array {
  const elements = new Int8Array(packed.buffer, packed.byteOffset, packed.length);
  const length = Math.hypot(...vector);
  return Float32Array.from({ length: packed.length / DIMENSIONS }, (_, row) => {
    let [product, squares] = [0, 0];
    for (let at = 0; at < DIMENSIONS; at++) {
      const element = elements[row * DIMENSIONS + at] as number;
      product += element * (vector[at] as number);
      squares += element * element;
    }
    return product / (length * Math.sqrt(squares));
  });
}
