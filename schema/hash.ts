import { createHash } from 'node:crypto';

export function sha256(...parts: (string | Uint8Array)[]): Buffer {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(part);
  return hash.digest();
}

/** The address of a block. UTF-8 cannot tell lone surrogates apart, so such text is hashed escaped. */
export function hashText(text: string): Buffer {
  return text.isWellFormed() ? sha256(text) : sha256(Uint8Array.of(0xff), JSON.stringify(text));
}
