import { findJob, requireKindOf } from '../../client/jobs/find.js';
import { hasRecords } from '../../core/jobs/kinds.js';
import { serveOverStdio } from '../../mcp/server.js';
import { EXIT } from '../exit.js';
import { note } from '../output.js';
import { withServices } from '../services.js';

/** Folders are turned into ids once, so that what an agent may see cannot change under it. */
function jobIdsOf(names: string[]): Promise<string[]> {
  return withServices(async ({ session }) => {
    const ids: string[] = [];
    for (const name of names) ids.push(await findJob(session, name));
    for (const id of ids) await requireKindOf(session, id, hasRecords);
    return ids;
  });
}

export async function mcp(flags: { job?: string[] }): Promise<number> {
  const jobIds = flags.job && (await jobIdsOf(flags.job));
  if (process.stdin.isTTY) note('This is an MCP server, for an agent to start. Ctrl-D ends it.');
  // Each call has its own session, so the stack may stop while the agent is idle, and is started again.
  await serveOverStdio({ jobIds, withSession: (use) => withServices(({ session }) => use(session)) });
  return EXIT.ok;
}
