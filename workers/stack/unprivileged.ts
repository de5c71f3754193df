// Postgres refuses to run as root, and a plain change of user would lock it out of a private home.

import { run } from '../../activities/os/programs.js';
import { messageOf, usageError } from '../../core/errors.js';
import { serverEnvironment } from './settings.js';

export interface UserSwitch {
  /** Goes before the command, and replaces itself with it, so the pid is the program's own. */
  prefix: string[];
  /** Who must own the data folder. */
  owner: number;
}

const NOBODY = 65534;

function keeping(capability: string): UserSwitch {
  const user = [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
  // Without the secure bit, access(2) ignores the capability, and Postgres cannot find its own programs.
  const kept = [
    '--securebits=+no_setuid_fixup',
    `--inh-caps=+${capability}`,
    `--ambient-caps=+${capability}`,
  ];
  return { prefix: ['setpriv', ...user, ...kept], owner: NOBODY };
}

/**
 * The least privileged way comes first. In a user namespace Postgres has no capabilities and sees itself as `nobody`, while its files stay root's.
 * Containers often forbid that. There it really is `nobody`, and keeps the right to pass through folders;
 * Docker grants only the second, wider capability.
 */
const SWITCHES: UserSwitch[] = [
  { prefix: ['unshare', '--user', `--map-user=${NOBODY}`, `--map-group=${NOBODY}`], owner: 0 },
  keeping('dac_read_search'),
  keeping('dac_override'),
];

/** The first way to run Postgres that reaches all the paths. Null for an ordinary user, who needs none. */
export async function findUserSwitch(paths: string[], env: NodeJS.ProcessEnv): Promise<UserSwitch | null> {
  if (process.getuid?.() !== 0) return null;
  const errors = new Set<string>();
  for (const candidate of SWITCHES) {
    try {
      await run([...candidate.prefix, '/bin/ls', '-d', ...paths], serverEnvironment(env));
      return candidate;
    } catch (error) {
      errors.add(messageOf(error));
    }
  }
  throw usageError(
    'postgres-as-root',
    `Postgres refuses to run as root, and Stint cannot run it as another user here (${[...errors].join('; ')}).`,
    'Run Stint as an ordinary user, install util-linux (for `unshare` and `setpriv`), or name a server with STINT_DATABASE_URL.',
  );
}
