/** Tests and servers read the real secrets, and may print them. So their values are taken out of every result. */
import { join } from 'node:path';
import type { Workspace } from '../types.js';
import { knownSecrets, readSmallFile } from './files.js';

export const REDACTED = '[hidden secret]';

const SECRET_NAME = /key|secret|token|pass|pwd|credential|auth|salt|private|dsn/i;
const ASSIGNMENT = /^(?:export\s+)?(["']?[\w./:@-]+?["']?)\s*(?:=(?!=*$)|:\s|(?<="):)\s*(.*)$/;
const URL_LOGIN = /:\/\/(?:[^\s/:@]*:([^\s/@]+)|([^\s/:@]{16,}))@/g;
/** Words such as "postgres" or "production" are all over a project's code, which must still read as it is. */
const ORDINARY = /^([a-z]{1,11}|[\d.]{1,9}|https?:\/\/(localhost|127\.0\.0\.1)[:\d/]*|-----.*-----)$/;
const SHORTEST = { named: 6, other: 12, encoded: 12 };

function isWorthRedacting(value: string, name: string): boolean {
  return value.length >= (SECRET_NAME.test(name) ? SHORTEST.named : SHORTEST.other) && !ORDINARY.test(value);
}

function loginsIn(text: string): string[] {
  return [...text.matchAll(URL_LOGIN)].flatMap(([login, password, token]) => {
    const secret = password ?? token ?? '';
    return isWorthRedacting(secret, 'password')
      ? [secret]
      : [login.slice(3, -1)].filter((pair) => pair.length > 2);
  });
}

function valuesIn(text: string): string[] {
  // JSON may have all its members on one line.
  return text.split(/\r?\n|(?<=[{,])(?="[\w-]+":)/).flatMap((raw) => {
    const line = raw.replace(/^\s*#*\s*/, '').trim();
    const [, name = '', written = line] = ASSIGNMENT.exec(line) ?? [];
    if (name === '' && raw.trimStart().startsWith('#')) return [];
    const value = /^(["'`])(.*)\1/.exec(written)?.[2] ?? written.replace(/\s+#.*/, '');
    // A key in JSON or in quotes has its line breaks escaped.
    const parts = value.split('\\n').filter((part) => isWorthRedacting(part, name));
    const isPlainPassword = parts.length === 0 && value !== '' && SECRET_NAME.test(name);
    return [...parts, ...loginsIn(value), ...(isPlainPassword ? [line] : [])];
  });
}

/** Base64 spells a value in three ways, by where in a group of three bytes it starts. */
function encodingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const base64 = [0, 1, 2].map((skip) => bytes.subarray(skip).toString('base64').slice(0, -4));
  return [...base64, bytes.toString('hex'), encodeURIComponent(value.toWellFormed())].filter(
    (text) => text.length >= SHORTEST.encoded,
  );
}

function passedValues({ sandbox, mcp, env }: Workspace): string[] {
  const ofServers = Object.values(mcp).flatMap((server) =>
    'url' in server ? (server.tokenEnv ?? []) : server.passEnv,
  );
  return [...sandbox.passEnv, ...ofServers].flatMap((name) => {
    const value = env[name] ?? '';
    return SECRET_NAME.test(name) && isWorthRedacting(value, name) ? [value] : loginsIn(value);
  });
}

export async function redact(workspace: Workspace, text: string): Promise<string> {
  const { root } = workspace;
  const values = [
    ...(await knownSecrets(workspace)).flatMap((path) => valuesIn(readSmallFile(join(root, path)))),
    ...loginsIn(readSmallFile(join(root, '.git/config'))),
    ...passedValues(workspace),
  ];
  return [...new Set([...values, ...values.flatMap(encodingsOf)])]
    .sort((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(value, REDACTED), text);
}
