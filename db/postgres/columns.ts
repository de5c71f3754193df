import { customType } from 'drizzle-orm/pg-core';

const ESCAPED = '\x01';

/** Postgres text holds neither NUL nor a lone surrogate. Such text is stored as U+0001 and a JSON string. */
export function packText(text: string): string {
  const plain = text.isWellFormed() && !text.includes('\0') && !text.startsWith(ESCAPED);
  return plain ? text : ESCAPED + JSON.stringify(text);
}

export function unpackText(stored: string): string {
  return stored.startsWith(ESCAPED) ? JSON.parse(stored.slice(1)) : stored;
}

export function packOptional(text: string | null): string | null {
  return text === null ? null : packText(text);
}

export function unpackOptional(stored: string | null): string | null {
  return stored === null ? null : unpackText(stored);
}

/** Any JavaScript string. */
export const anyText = customType<{ data: string; driverData: string }>({
  dataType: () => 'text',
  toDriver: packText,
  fromDriver: unpackText,
});

/** JSON kept as text: jsonb would reorder keys and refuse NUL. */
export const jsonText = customType<{ data: unknown; driverData: string }>({
  dataType: () => 'text',
  toDriver: (value) => JSON.stringify(value),
  fromDriver: (stored) => JSON.parse(stored),
});

export const bytea = customType<{ data: Buffer }>({ dataType: () => 'bytea' });
