import { hash } from 'node:crypto';

/** A binary string is twice as fast as asking for a Buffer, and a batch hashes a dozen values a record. */
export function sha256(...parts: (string | Uint8Array)[]): Buffer {
  const [first = ''] = parts;
  const whole =
    parts.length < 2
      ? first
      : Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part) : part)));
  return Buffer.from(hash('sha256', whole, 'binary'), 'binary');
}

/** The address of a block. UTF-8 cannot tell lone surrogates apart, so such text is hashed escaped. */
export function hashText(text: string): Buffer {
  return text.isWellFormed() ? sha256(text) : sha256(Uint8Array.of(0xff), JSON.stringify(text));
}
