import { existsSync } from 'node:fs';
import { readAgentFile } from '../../client/agent/job-file.js';
import type { AgentSubmission } from '../../client/agent/submit.js';
import { requireWorkspace, submitAgent } from '../../client/agent/submit.js';
import { parseOptions } from '../../client/jobs/options.js';
import type { Options } from '../../schema/jobs/options.js';
import { homeOf } from '../../workers/stack/home.js';
import { EXIT } from '../exit.js';
import { follow } from '../follow.js';
import { type Flags, note, plain, warn } from '../output.js';
import { withServices } from '../services.js';
import { requireKey, submitIfAgreed } from '../submit.js';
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
  // The workspace may have a job already, which remembers its provider.
  if (!existsSync(homeOf(process.env))) await requireKey('agent', { ...file.options, ...order.options });
  return withServices(async (context) => {
    const submission = await submitIfAgreed<AgentSubmission>({
      yes,
      detach,
      submit: (agreed) => submitAgent(context.session, { ...order, ...agreed }),
    });
    if (submission === null) return EXIT.needsPerson;
    const { jobId, outcome, warnings, listing, lastReport } = submission;
    for (const warning of warnings) warn(warning);
    if (listing?.length) note(plain(listing.join('\n  ')));
    note(`${ANNOUNCEMENTS[outcome]} ${jobId} in ${shortPath(workspace)}.`);
    return follow(context, jobId, { json, detach, since: lastReport, pauses: true });
  });
}
