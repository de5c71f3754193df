import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheOf, condaArguments } from '../../../../core/environment/downloads.js';
import { messageOf, usageError } from '../../../../core/errors.js';
import type { Finding, Verdict } from '../../../../schema/finding.js';
import { onPath, run } from '../../../os/programs.js';
import { trustedPath } from '../paths.js';
import { INSTALL_GIT } from '../snapshots/git.js';
import type { Workspace } from '../types.js';

type Search =
  { found: true; path: string; version: string } | { found: false; installed: boolean; why: string };

/** Every namespace is new, no capability is kept, and all inside dies with the worker. */
export const ISOLATION = ['--unshare-all', '--cap-drop', 'ALL', '--die-with-parent', '--new-session'];

const TRIAL_MOUNTS = ['--ro-bind', '/', '/', '--proc', '/proc', '--dev', '/dev'];
const FETCH_MS = 5 * 60_000;
const OPT_OUT =
  'To run commands with all the access of your account instead, set `sandbox: { allowUnsandboxed: true }` in the job file.';
/** The profile covers only /usr/bin/bwrap, so a copy from conda-forge is no use under it. */
const APPARMOR_STEP =
  'sudo apt install bubblewrap apparmor-profiles && sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict';
const working = new Map<string, string>();
const failedFetches = new Map<string, { at: number; why: string }>();

function onTrustedPath(
  name: string,
  env: NodeJS.ProcessEnv,
  root: string | null,
): Promise<readonly string[]> {
  return onPath(name, { PATH: trustedPath(env.PATH, root) });
}

/** Being installed is not enough: a container or a security policy may forbid the namespaces. */
async function search(env: NodeJS.ProcessEnv, root: string | null): Promise<Search> {
  if (process.platform !== 'linux')
    return { found: false, installed: false, why: 'Stint has a sandbox only on Linux' };
  const candidates = [
    ...(await onTrustedPath('bwrap', env, root)),
    join(cacheOf(env), 'bubblewrap/bin/bwrap'),
  ];
  let failure: Search = { found: false, installed: false, why: 'bubblewrap is not installed' };
  for (const path of candidates) {
    if (!existsSync(path)) continue;
    try {
      const version =
        working.get(path) ?? (await run([path, ...ISOLATION, ...TRIAL_MOUNTS, path, '--version'], {}));
      working.set(path, version);
      return { found: true, path, version };
    } catch (error) {
      failure = {
        found: false,
        installed: true,
        why: `${path} cannot make a sandbox here (${messageOf(error)})`,
      };
    }
  }
  return failure;
}

/** The program finds its libraries beside itself, so the whole prefix is moved into place, in one step. */
async function fetchWith(micromamba: string, env: NodeJS.ProcessEnv): Promise<void> {
  const cache = cacheOf(env);
  await mkdir(cache, { recursive: true, mode: 0o700 });
  const draft = await mkdtemp(join(cache, 'bubblewrap-draft-'));
  try {
    const prefix = join(draft, 'env');
    await run([micromamba, ...condaArguments(prefix, 'bubblewrap')], env, AbortSignal.timeout(FETCH_MS));
    await rename(prefix, join(cache, 'bubblewrap')).catch((error: unknown) => {
      if (!existsSync(join(cache, 'bubblewrap/bin/bwrap'))) throw error;
    });
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

async function obtain(env: NodeJS.ProcessEnv, root: string): Promise<Search> {
  const first = await search(env, root);
  if (first.found || first.installed || process.platform !== 'linux') return first;
  const [micromamba] = await onTrustedPath('micromamba', env, root);
  if (micromamba === undefined) return first;
  // Offline, a job that opted out would otherwise wait for a failing fetch before every command.
  const failed = failedFetches.get(micromamba);
  if (failed && Date.now() - failed.at < FETCH_MS) return { ...first, why: failed.why };
  try {
    await fetchWith(micromamba, env);
  } catch (error) {
    const why = `${first.why}, and could not be fetched from conda-forge (${messageOf(error)})`;
    failedFetches.set(micromamba, { at: Date.now(), why });
    return { ...first, why };
  }
  return search(env, root);
}

function remedyFor(installed: boolean): string {
  if (process.platform !== 'linux') return `Run Stint in a Linux virtual machine. ${OPT_OUT}`;
  const step = installed
    ? 'Allow bwrap to use unprivileged user namespaces, which a container or AppArmor may forbid.'
    : 'Install it (`apt install bubblewrap` or `dnf install bubblewrap`).';
  return `${step} On Ubuntu 24.04, load its AppArmor profile: \`${APPARMOR_STEP}\`. ${OPT_OUT}`;
}

/** The program to sandbox with. Null only if there is none and the job allows that. */
export async function bubblewrapFor({ env, root, sandbox }: Workspace): Promise<string | null> {
  const result = await obtain(env, root);
  if (result.found) return result.path;
  if (sandbox.allowUnsandboxed) return null;
  throw usageError(
    'sandbox-missing',
    `This job runs commands, and there is no sandbox: ${result.why}.`,
    remedyFor(result.installed),
  );
}

/** Batches need neither program, so a missing one is only a warning. */
export async function diagnoseWorkspaceTools(env: NodeJS.ProcessEnv): Promise<Finding[]> {
  return [
    { name: 'Sandbox', ...(await diagnoseSandbox(env)) },
    await run(['git', '--version'], { PATH: trustedPath(env.PATH, null) }).then(
      (found): Finding => ({ name: 'Git', state: 'ok', found }),
      (): Finding => ({ name: 'Git', state: 'warning', found: 'not installed', remedy: INSTALL_GIT }),
    ),
  ];
}

async function diagnoseSandbox(env: NodeJS.ProcessEnv): Promise<Verdict> {
  const result = await search(env, null);
  if (result.found) return { state: 'ok', found: `${result.version} in ${result.path}` };
  const fetchable =
    process.platform === 'linux' &&
    !result.installed &&
    (await onTrustedPath('micromamba', env, null)).length > 0;
  const then = fetchable
    ? `the first agent job fetches it from conda-forge into ${cacheOf(env)}`
    : 'agent jobs cannot run commands';
  return { state: 'warning', found: `${result.why}; ${then}`, remedy: remedyFor(result.installed) };
}
