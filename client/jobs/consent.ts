/**
 * A job file may come from anywhere, so what it does outside the sandbox needs a person's consent. A job is
 * stored only with consent, so the folder's jobs are the record of what has been allowed there.
 */

import { StintError } from '../../core/errors.js';
import { settingsOfFolderJobs } from '../../db/jobs/consent.js';
import type { Db } from '../../db/postgres/query.js';
import type { Plan } from '../../schema/agent/job-file.js';
import { globSchema } from '../../schema/agent/rules.js';
import type { McpServer } from '../../schema/agent/tools.js';
import type { Options } from '../../schema/jobs/options.js';

/** The permissions that a person has just been shown and has granted. A program or an operator grants `all`. */
export type Consent = readonly string[] | 'all';

export class ConsentNeeded extends StintError {
  /** A sentence for each. */
  readonly permissions: string[];

  constructor(folder: string, permissions: string[]) {
    super(
      'usage',
      'consent-needed',
      [`The job file reaches outside the sandbox. For ${folder}, it asks to:`, ...permissions].join('\n  - '),
      'Nothing was run. If you trust the job file, run the command in a terminal, or with --yes.',
    );
    this.permissions = permissions;
  }
}

interface Request {
  host: string;
  folder: string;
  /** The options that would be in force, and those of them that the caller gave as flags. */
  options: Options;
  flags: Options;
  plan?: Plan;
  consent?: Consent;
}

/** Throws instead of prompting, so that the submission's transaction does not stay open while a person decides. */
export async function requireConsent(db: Db, request: Request): Promise<void> {
  const { host, folder, options, flags, plan = null, consent = [] } = request;
  const wanted = permissionsOf({ options, plan });
  if (consent === 'all' || wanted.length === 0) return;
  const allowed = [{ options: flags, plan: null }, ...(await settingsOfFolderJobs(db, host, folder))];
  const granted = new Set([...consent, ...allowed.flatMap(permissionsOf)]);
  if (wanted.some((permission) => !granted.has(permission))) throw new ConsentNeeded(folder, wanted);
}

/** Consent is matched by these sentences, so each includes every setting whose change should need new consent. */
function permissionsOf({
  options,
  plan,
}: {
  options: Options;
  plan: Pick<Plan, 'sandbox' | 'mcp' | 'setup' | 'index'> | null;
}): string[] {
  const { notify, steps = [] } = options;
  const ofAgents = steps.flatMap(({ agent }) =>
    agent ? permissionsOf({ options: { notify: agent.notify }, plan: agent }) : [],
  );
  const notices =
    notify !== undefined && 'run' in notify ? [`run ${quoted(notify.run)} for each notice`] : [];
  if (plan === null) return [...new Set([...notices, ...ofAgents])];
  const { network, read, write, passEnv, allowUnsandboxed } = plan.sandbox;
  const outside = (paths: string[]): string[] => paths.filter((path) => !globSchema.safeParse(path).success);
  return [
    ...notices,
    ...Object.entries(plan.mcp).map(([name, server]) => serverPermission(name, server)),
    ...(plan.index === undefined
      ? []
      : [`let the agent search and read the records of ${quoted(plan.index)}`]),
    ...(allowUnsandboxed ? ["run the agent's commands as you, where there is no sandbox"] : []),
    ...(network === true ? ['open the network to every command'] : []),
    ...(network === 'setup' && plan.setup ? [`open the network to ${quoted(plan.setup)}`] : []),
    ...outside(write).map((path) => `let commands write ${quoted(path)}`),
    ...outside(read).map((path) => `let commands read ${quoted(path)}`),
    ...passEnv.map((name) => `give commands your $${name}`),
  ];
}

function serverPermission(name: string, server: McpServer): string {
  if ('url' in server) {
    const token = server.tokenEnv === undefined ? '' : `, with your $${server.tokenEnv}`;
    return `send calls to ${quoted(server.url)} as the MCP server ${name}${token}`;
  }
  const variables = [
    ...Object.entries(server.env).map(([variable, value]) => `${variable}=${quoted(value)}`),
    ...server.passEnv.map((variable) => `your $${variable}`),
  ];
  const command = [server.command, ...server.args].map(quoted).join(' ');
  return `run ${command} as the MCP server ${name}${variables.map((each) => `, with ${each}`).join('')}`;
}

/** A line break in a command must not pass for the start of another sentence. */
function quoted(text: string): string {
  return JSON.stringify(text);
}
