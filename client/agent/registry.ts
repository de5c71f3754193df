/** The agent jobs that an operator offers to callers: folders that each hold `job.yaml` and `workspace/`. */
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, usageError } from '../../core/errors.js';
import { readAgentFile } from './job-file.js';
import { type AgentOrder, requireWorkspace } from './submit.js';

export type Registry = Map<string, Pick<AgentOrder, 'file' | 'workspace' | 'consent'>>;

const LAYOUT = 'Give --agents a folder that holds <name>/job.yaml and <name>/workspace/ for each agent.';

/** The files are read once, so that nothing that an agent or a caller does later can change them. */
export function readRegistry(folder: string, home: string): Registry {
  const registry: Registry = new Map();
  for (const name of namesIn(folder)) {
    const [path, workspace] = [join(folder, name, 'job.yaml'), join(folder, name, 'workspace')];
    if (!existsSync(path)) continue;
    if (!existsSync(workspace)) throw usageError('bad-agents', `There is no folder ${workspace}.`, LAYOUT);
    registry.set(name, {
      file: readAgentFile(path),
      workspace: requireWorkspace(workspace, home),
      consent: 'all',
    });
  }
  if (registry.size === 0) throw usageError('bad-agents', `${folder} holds no agent.`, LAYOUT);
  return registry;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    throw usageError('bad-agents', `Cannot read ${folder}: ${messageOf(error)}`, LAYOUT, error);
  }
}
