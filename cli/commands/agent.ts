import { readAgentFile } from '../../client/agent/job-file.js';
import { noKey, requireWorkspace, submitAgent } from '../../client/agent/submit.js';
import { parseOptions } from '../../client/jobs/options.js';
import { accessFrom } from '../../providers/access.js';
import { ANTHROPIC_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Options } from '../../schema/jobs/options.js';
import { homeOf } from '../../workers/stack/home.js';
import { findStack } from '../../workers/stack/index.js';
import { withConsent } from '../consent.js';
import { follow } from '../follow.js';
import { holdInterrupt } from '../interrupt.js';
import { type Flags, note, plain, warn } from '../output.js';
import { startStack, withServices } from '../services.js';
import { shortPath } from '../view/text.js';

type AgentFlags = Flags & Options & { workspace?: string; new?: boolean; detach?: boolean; yes?: boolean };

const ANNOUNCEMENTS = {
  created: 'Started agent job',
  attached: 'Attached to agent job',
  revised: 'The job file has changed. Going on, with the note, in agent job',
};

export async function agent(path: string, flags: AgentFlags): Promise<number> {
  const { json, detach, yes, workspace: folder = '.', new: anew, ...given } = flags;
  const file = readAgentFile(path);
  const workspace = requireWorkspace(folder, homeOf(process.env));
  const order = { file, workspace, anew, options: parseOptions(given) };
  const access = accessFrom(process.env);
  // Spares a new user the start of the stack when nothing could be run on it.
  if (
    access.key === null &&
    access.endpoint === ANTHROPIC_ENDPOINT &&
    (await findStack(process.env)) === null
  )
    throw noKey(access);

  await startStack('replace');
  return withServices(async (context) => {
    holdInterrupt();
    const { jobId, outcome, warnings, listing, lastReport } = await withConsent(yes, (consent) =>
      submitAgent(context.session, { ...order, consent }),
    );
    for (const warning of warnings) warn(warning);
    if (listing?.length) note(plain(listing.join('\n  ')));
    note(`${ANNOUNCEMENTS[outcome]} ${jobId} in ${shortPath(workspace)}.`);
    return follow(context, jobId, { json, detach, since: lastReport, pauses: true });
  });
}
