import { usageError } from '../../core/errors.js';
import { type ExternalServices, withoutPassword } from './settings.js';

const SERVICES = [
  ['databaseUrl', 'Postgres', 'STINT_DATABASE_URL'],
  ['temporalAddress', 'Temporal', 'TEMPORAL_ADDRESS'],
] as const;

/** A caller must name what the supervisor was started with, or the addresses on which it really runs. */
export function checkSameServices(
  home: string,
  caller: ExternalServices,
  started: ExternalServices,
  running: ExternalServices | null,
): void {
  for (const [field, title, setting] of SERVICES) {
    const [wanted, used] = [caller[field], started[field]];
    if (same(wanted, used) || (running !== null && same(wanted, running[field]))) continue;
    const describe = (address: string | null): string =>
      address === null ? `the embedded ${title}` : `the ${title} at ${withoutPassword(address)}`;
    const asked =
      describe(wanted) === describe(used) ? 'another password or other options' : describe(wanted);
    const change = used === null ? `Unset ${setting}` : `Set ${setting} as it was when the stack started`;
    throw usageError(
      'stack-mismatch',
      `The stack running in ${home} uses ${describe(used)}, but this command asks for ${asked}.`,
      `${change}, use another STINT_HOME, or run \`stint down\` first.`,
    );
  }
}

function same(a: string | null, b: string | null): boolean {
  const plain = (address: string | null): string | undefined =>
    address?.replace(/(?<=^|@|\/\/)localhost(?=[:/]|$)/, '127.0.0.1').replace(/^postgres:/, 'postgresql:');
  return plain(a) === plain(b);
}
