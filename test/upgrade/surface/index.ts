/**
 * The public surface as facts, one a line. A later release keeps every fact and may add any, with one
 * exception: `X requires Y` may go, and may be added only together with X.
 */
import { readFileSync } from 'node:fs';
import { installed } from '../../../core/environment/installation.js';
import { agentFileJsonSchema } from '../../../schema/agent/job-file.js';
import { jobFileJsonSchema } from '../../../schema/batch/job-file.js';
import { CONTROLS, SEARCH_ATTRIBUTES } from '../../../schema/temporal/dashboard.js';
import { factsOfCommands } from './commands.js';
import { factsOfNames } from './names.js';
import { factsOfRoutes } from './routes.js';
import { factsOfSchema } from './schemas.js';

export async function surface(): Promise<string[]> {
  const facts = [
    ...(await factsOfPackage()),
    ...factsOfCommands(),
    ...(await factsOfRoutes()),
    ...factsOfSchema('batch file', JSON.parse(jobFileJsonSchema()), 'taken'),
    ...factsOfSchema('agent file', JSON.parse(agentFileJsonSchema()), 'taken'),
    ...factsOfNames(),
    ...Object.entries(SEARCH_ATTRIBUTES).map(([name, type]) => `search attribute ${name} is ${type}`),
    ...Object.entries(CONTROLS).flatMap(([type, updates]) =>
      Object.keys(updates).map((name) => `workflow ${type} takes the update ${name}`),
    ),
  ];
  return [...new Set(facts)].sort();
}

/** What a program written against `before` could trip over. */
export function breaches(before: string[], now: string[]): string[] {
  const [had, has] = [new Set(before), new Set(now)];
  const demanderOf = (fact: string) => /^(.*) requires /.exec(fact)?.[1];
  return [
    ...before.filter((fact) => !has.has(fact) && !demanderOf(fact)).map((fact) => `no longer true: ${fact}`),
    ...now
      .filter((fact) => !had.has(fact) && had.has(demanderOf(fact) ?? ''))
      .map((fact) => `new demand: ${fact}`),
  ];
}

/** Types are held by the release's program.ts. */
async function factsOfPackage(): Promise<string[]> {
  const { bin, exports } = JSON.parse(readFileSync(installed('package.json'), 'utf8'));
  const library: Record<string, { prototype?: object }> = await import('../../../library/index.js');
  return [
    ...Object.keys(bin).map((name) => `package has the program ${name}`),
    ...Object.keys(exports).map((path) => `package has the entry ${path}`),
    ...Object.entries(library).flatMap(([name, value]) => [
      `export ${name}`,
      ...Object.getOwnPropertyNames(value.prototype ?? {})
        .filter((member) => member !== 'constructor')
        .map((member) => `export ${name}.${member}`),
    ]),
  ];
}
