import type { CustomKind, Need } from '../../schema/jobs/custom.js';

/** The custom code that a job's tools or checks require: the entries with a `use` key. */
export function needsAmong(kind: CustomKind, entries: readonly (string | object)[] = []): Need[] {
  return entries.flatMap((entry): Need[] =>
    typeof entry === 'object' && 'use' in entry && entry.use !== undefined ? [`${kind} ${entry.use}`] : [],
  );
}

export function needsOfHooks(names: readonly string[] = []): Need[] {
  return names.map((name): Need => `hook ${name}`);
}
