import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import {
  gate,
  listIgnored,
  listTools,
  recover,
  runChecks,
  runTool,
  takeSnapshot,
} from '../../activities/agent/workspace/index.js';
import { checkSchema } from '../../schema/agent/checks.js';
import { ruleSchema } from '../../schema/agent/rules.js';
import { mcpSchema, sandboxSchema } from '../../schema/agent/tools.js';

export function put(folder, files) {
  for (const [path, content] of Object.entries<string | Buffer>(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/** A workspace with its own STINT_HOME beside it, and the parts of a job file as a user would write them. */
export async function jobWith(files = {}, file: Record<string, never> | object = {}) {
  const {
    rules = [],
    checks = [],
    sandbox = {},
    mcp = {},
    item,
    snapshots,
    secrets,
    tools,
    before,
  } = file as never;
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'stint-workspace-')));
  const root = join(base, 'workspace');
  mkdirSync(root);
  put(root, files);
  const workspace = {
    root,
    state: join(base, 'stint/jobs/1'),
    snapshots,
    secrets,
    sandbox: sandboxSchema.parse(sandbox),
    mcp: mcpSchema.parse(mcp),
    env: { ...process.env, STINT_HOME: join(base, 'stint') } as NodeJS.ProcessEnv,
  };
  onTestFinished(async () => {
    await recover(workspace);
    rmSync(base, { recursive: true, force: true });
  });
  await before?.(root, workspace);
  await listIgnored(workspace);
  const policy = {
    tools: await listTools(workspace, tools),
    rules: ruleSchema.array().parse(rules),
    checks: checkSchema.array().parse(checks),
    baseline: await takeSnapshot(workspace),
    item,
  };
  const call = (name, input, signal?) => runTool(workspace, policy, { name, input }, signal);
  return {
    base,
    root,
    workspace,
    policy,
    call,
    shell: (command) => call('shell', { command }),
    gate: (name, input) => gate(workspace, policy, { name, input }),
    checks: () => runChecks(workspace, policy),
    put: (more) => put(root, more),
    text: (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : null),
  };
}

/** An environment in which neither bubblewrap nor a way to fetch it can be found. */
export function withoutSandbox({ base, workspace }) {
  workspace.env = { ...workspace.env, PATH: join(base, 'nothing'), STINT_CACHE: join(base, 'no-cache') };
  workspace.sandbox.env.PATH = process.env.PATH;
}

export function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
