/** Trials send the same few hundred statements again and again, so each connection parses and plans them once. */
import pg from 'pg';

type Query = (this: pg.Client, ...args: unknown[]) => unknown;

const names = new Map<string, string>();
const client = pg.Client.prototype as unknown as { query: Query };
const { query } = client;

client.query = function (statement, ...rest) {
  const config = (typeof statement === 'string' ? { text: statement } : statement) as pg.QueryConfig;
  // Only a statement with parameters is sure to be a single one.
  if (config.name || !config.text?.includes('$1')) return query.call(this, statement, ...rest);
  if (!names.has(config.text)) names.set(config.text, `trial-${names.size}`);
  return query.call(this, { ...config, name: names.get(config.text) }, ...rest);
};
