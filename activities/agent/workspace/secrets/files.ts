/** Which files of a workspace hold secrets. */
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Ignore } from 'ignore';
import { codeOf } from '../../../../core/errors.js';
import { decodeText } from '../../../../core/text/decode.js';
import { loadState, saveState } from '../atomic.js';
import { lstatOrNull, tryLocate, type WorkspacePath } from '../paths.js';
import { compileRules } from '../snapshots/coverage.js';
import type { Folders } from '../types.js';
import { isAlwaysIgnored, walk } from '../walk.js';

/** As in .gitignore. A folder named .env is a Python environment. */
const NAMES = `
  .env .env.* .env-* *.env !.env/ !*.env/ .envrc .dev.vars *.tfvars *.tfstate
  *.key *.p8 *.p12 *.pfx *.jks *.keystore *.ppk id_rsa* id_dsa* id_ecdsa* id_ed25519* .ssh/ .aws/
  .npmrc .netrc .pypirc .pgpass .git-credentials credentials.json client_secret*.json
  secrets.json secrets.yaml secrets.yml secrets.toml
  !*.pub !*.example !*.sample !*.template !*.dist !example.env !sample.env !.env.d.ts !*.env.js !*.env.ts
`
  .trim()
  .split(/\s+/);
/** A file with such a name is secret if it holds a private key. */
const MAY_HOLD_KEY = /\.pem$|^[^.]*(key|secret|credential|account|admin)[^.]*(\.json|\.txt)?$/i;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY/;
const LARGEST_BYTES = 2 ** 18;
const STATE = 'secrets.json';

interface Found {
  /** By their real paths. */
  hidden: string[];
  /** Files with such names that the agent made itself, and so knows. */
  own: string[];
}

export const SECRET_RULE =
  'It holds secrets, so it cannot be read or changed here. Checks and test commands get the real file.';

/** Empty for a file that is too large, or cannot be read. */
export function readSmallFile(path: string): string {
  const found = lstatOrNull(path);
  if (!found?.isFile() || found.size > LARGEST_BYTES) return '';
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return '';
  }
}

function rulesOf({ secrets = [] }: Folders): Ignore {
  return compileRules([...NAMES, ...secrets]);
}

function looksSecret(rules: Ignore, root: string, path: string): boolean {
  const { ignored, unignored } = rules.test(path);
  return (
    ignored ||
    (!unignored && MAY_HOLD_KEY.test(basename(path)) && PRIVATE_KEY.test(readSmallFile(join(root, path))))
  );
}

/** Scans the workspace. With `byAgent`, files that appeared since the last scan count as the agent's own. */
export async function findSecrets(folders: Folders, byAgent = false): Promise<string[]> {
  const { root, state } = folders;
  const rules = rulesOf(folders);
  const before = await loadState<Found>(state, STATE);
  const { files } = await walk(root, '', (path) =>
    path.endsWith('/') ? isAlwaysIgnored(path) : !looksSecret(rules, root, path),
  );
  const found = [...new Set(files.flatMap((path) => tryLocate(root, path)?.path ?? []))].filter((path) =>
    lstatOrNull(join(root, path))?.isFile(),
  );
  // If a known secret file has disappeared, a new one may be that file moved, so it is not counted as the agent's own.
  const isNewOwn = byAgent && before?.hidden.every((path) => found.includes(path)) === true;
  const isOwn = (path: string): boolean =>
    before !== null && (before.own.includes(path) || (isNewOwn && !before.hidden.includes(path)));
  const now: Found = { hidden: found.filter((path) => !isOwn(path)), own: found.filter(isOwn) };
  if (JSON.stringify(now) !== JSON.stringify(before)) await saveState(state, STATE, now);
  return now.hidden;
}

async function lastFound(folders: Folders): Promise<Found> {
  return (await loadState<Found>(folders.state, STATE)) ?? { hidden: await findSecrets(folders), own: [] };
}

/** As of the last scan. */
export async function knownSecrets(folders: Folders): Promise<string[]> {
  return (await lastFound(folders)).hidden;
}

/** Also true of a secret's name where there is no file now, and of a file that has come since the last scan. */
export async function secretMatcher(
  folders: Folders,
): Promise<(place: Pick<WorkspacePath, 'path' | 'asked'>) => boolean> {
  const { hidden, own } = await lastFound(folders);
  const rules = rulesOf(folders);
  return ({ path, asked }) =>
    hidden.includes(path) ||
    (!own.includes(path) &&
      [path, asked].some((each) => each !== '' && looksSecret(rules, folders.root, each)));
}
