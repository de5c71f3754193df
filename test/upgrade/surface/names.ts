/** Names that no table lists, found where the source spells them. */
import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { explain } from '../../../api/errors.js';
import { installed } from '../../../core/environment/installation.js';
import { StintError } from '../../../core/errors.js';
import type { ErrorKind } from '../../../schema/jobs/status.js';

export function factsOfNames(): string[] {
  const { include } = JSON.parse(readFileSync(installed('tsconfig.json'), 'utf8'));
  const source = globSync(`{${include}}/**/*.ts`, { cwd: installed(''), absolute: true })
    .map((path) => readFileSync(path, 'utf8'))
    .join('\n');
  const all = (pattern: RegExp) => [...source.matchAll(pattern)];

  const errors = all(/\b(usage|service)Error\(([^,]+),/g).flatMap(([, kind, choice]) =>
    [...choice.matchAll(/'([a-z-]+)'/g)].flatMap(([, code]) => [
      `${kind} error ${code}`,
      `${kind} error ${code} is HTTP ${explain(new StintError(kind as ErrorKind, code, '', '')).status}`,
    ]),
  );
  return [
    ...errors,
    ...all(/\bcode: '([a-z-]+)'/g).map(([, code]) => `reason ${code}`),
    ...all(/\b(STINT_[A-Z_]+|ANTHROPIC_(API_KEY|BASE_URL)|TEMPORAL_ADDRESS)\b/g).map(
      ([name]) => `variable ${name}`,
    ),
    ...all(/\bname: '(stint_[a-z_]+)'/g).map(([, name]) => `metric ${name}`),
    ...all(/\bgauge\(\s*'([a-z_]+)'/g).map(([, name]) => `metric stint_ledger_${name}`),
  ];
}
