import type { Machine } from './machine.js';

/** What `--json` prints has no schema, so the facts are those of a real run: its exit code, fields and types. */
export async function factsOfRun(machine: Machine, words: string): Promise<string[]> {
  const { code, stdout } = await machine.run(`${words} --json`);
  const isLines = /^\{.*\n\{/.test(stdout);
  const printed = JSON.parse(isLines ? `[${stdout.trimEnd().split('\n')}]` : stdout);
  return [...new Set([`exit code ${code}`, ...factsOfValue('json', printed)])].sort();
}

export function factsOfValue(at: string, value: unknown): string[] {
  if (value === null) return [at];
  if (Array.isArray(value)) return [at, ...value.flatMap((item) => factsOfValue(`${at}[]`, item))];
  if (typeof value !== 'object') return [at, `${at} is ${typeof value}`];
  return [at, ...Object.entries(value).flatMap(([key, field]) => factsOfValue(`${at}.${key}`, field))];
}

/** A field that is null this time, as a job's `rate` may be, says nothing of its type. */
export function breachesOfValue(before: string[], now: string[]): string[] {
  const typedBy = (fact: string) => /^(.*) is \w+$/.exec(fact)?.[1];
  const typed = new Set(now.map(typedBy));
  return before.filter(
    (fact) => !now.includes(fact) && (typedBy(fact) === undefined || typed.has(typedBy(fact))),
  );
}
