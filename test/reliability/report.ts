/** What the commands of this folder share. */
import { parseArgs } from 'node:util';
import prettyMs from 'pretty-ms';

/** Reads `--name N` for each of the defaults, and leaves any other words as `names`. */
export function numberFlags<Name extends string>(defaults: Record<Name, number>) {
  const options = Object.fromEntries(
    Object.keys(defaults).map((name) => [name, { type: 'string' as const }]),
  );
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const given = Object.entries(values).map(([name, value]) => {
    if (!/^\d+$/.test(String(value))) throw new Error(`--${name} takes a whole number.`);
    return [name, Number(value)];
  });
  return { ...defaults, ...(Object.fromEntries(given) as Record<Name, number>), names: positionals };
}

export function stopwatch(): () => string {
  const started = Date.now();
  return () => prettyMs(Date.now() - started, { secondsDecimalDigits: 0 });
}

export function printTally(things: string[]): void {
  const counts = new Map<string, number>();
  for (const thing of things.toSorted()) counts.set(thing, (counts.get(thing) ?? 0) + 1);
  for (const [thing, count] of counts) console.log(`${String(count).padStart(6)}  ${thing}`);
}
