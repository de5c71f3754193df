/**
 * About how many tokens a text takes. No tokenizer is published for current models, so this counts bytes,
 * three to a token: a little over for English, and near one a character for Chinese and Japanese.
 */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export const BYTES_PER_TOKEN = 3;
