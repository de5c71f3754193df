import type { SimulatorOptions } from './options.js';

export interface Token {
  value: string;
  /** The lasting credential that it was issued to. */
  key: string;
  /** Epoch milliseconds, by the real clock, which is the one that its holder reads. */
  expiresAt: number;
}

/** The short-lived credentials of the clouds. */
export class Tokens {
  readonly all: Token[] = [];

  /** Returns nothing for a key that is unknown or has expired. */
  issue(key: string, { keys, expiredKeys, tokenSeconds = 3600 }: SimulatorOptions): Token | undefined {
    if (key === '' || keys?.includes(key) === false || expiredKeys?.includes(key)) return undefined;
    const token = {
      value: `dummy-token-${this.all.length + 1}`,
      key,
      expiresAt: Date.now() + tokenSeconds * 1000,
    };
    this.all.push(token);
    return token;
  }

  find(value: string): Token | undefined {
    return this.all.find((token) => token.value === value);
  }

  /** Takes a token or a key. */
  hasExpired(value: string, { expiredKeys = [] }: SimulatorOptions): boolean {
    const token = this.find(value);
    return (
      expiredKeys.includes(token?.key ?? value) || (token !== undefined && token.expiresAt <= Date.now())
    );
  }

  expire(): void {
    for (const token of this.all) token.expiresAt = 0;
  }
}
