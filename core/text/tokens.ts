/**
 * About how many tokens a text takes. No tokenizer is published for current models, so this counts bytes. They
 * average 2.5 characters a token in English, and near one in Chinese and Japanese, whose characters are 3 bytes.
 */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export const BYTES_PER_TOKEN = 2.5;
