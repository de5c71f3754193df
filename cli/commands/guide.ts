import { writeDecisions } from '../../client/agent/decisions.js';
import * as client from '../../client/agent/guide.js';
import { status } from '../../client/jobs/watch.js';
import { idOf, isVerified } from '../../core/agent/note.js';
import { usageError } from '../../core/errors.js';
import { ENTRY_KINDS, type EntryKind } from '../../schema/agent/note.js';
import { EXIT } from '../exit.js';
import { type Flags, plain, result, note as say } from '../output.js';
import { type Context, withJob } from '../services.js';
import { callText, noteView } from '../view/agent.js';
import { jobName } from '../view/status.js';
import { shortPath } from '../view/text.js';

type NoteFlags = Flags &
  Partial<Record<EntryKind, string>> & {
    history?: boolean;
    decisions?: string | true;
    reason?: string;
    replaces?: string[];
    remove?: string[];
  };

export function note(name: string, flags: NoteFlags): Promise<number> {
  const { history, reason, replaces, remove } = flags;
  const [kind, second] = ENTRY_KINDS.filter((each) => flags[each] !== undefined);
  if (second !== undefined || (kind === undefined && (reason ?? replaces) !== undefined)) {
    const remedy = 'Give exactly one of --done, --closed, --dropped and --open.';
    throw usageError('bad-usage', 'A new entry has one kind.', remedy);
  }
  const add = kind && { kind, text: flags[kind], reason, replaces };
  return withJob(name, 'offer', async ({ session }, jobId) => {
    if (add || remove) await client.editNote(session, jobId, { add, remove });
    if (flags.decisions !== undefined) {
      const files = await writeDecisions(
        session,
        jobId,
        flags.decisions === true ? undefined : flags.decisions,
      );
      const text =
        files.length === 0
          ? 'The note has no decision that is not on file.'
          : files.map((file) => `Wrote ${shortPath(file)}`).join('\n');
      result(flags, { files }, plain(text));
      return EXIT.ok;
    }
    const found = await client.readNote(session, jobId, history);
    const entries = found.entries.map(({ jobId: _job, ...entry }) => ({
      id: idOf(entry),
      ...entry,
      verified: isVerified(entry),
    }));
    result(flags, { ...found, entries }, noteView(found, history === true));
    return EXIT.ok;
  });
}

export function tell(
  name: string,
  words: string[],
  flags: Flags & { answer?: string; withdraw?: number },
): Promise<number> {
  const { answer, withdraw } = flags;
  if (withdraw !== undefined && words.length > 0)
    throw usageError('bad-usage', '--withdraw takes no words.', 'Withdraw the rule, then tell the new one.');
  return withJob(name, 'offer', async (context, jobId) => {
    if (withdraw !== undefined) {
      await client.withdraw(context.session, jobId, withdraw);
      result(flags, { withdrawn: withdraw }, `Rule ${withdraw} is withdrawn.`);
      return EXIT.ok;
    }
    const told = await client.tell(context.session, jobId, words.join(' '), answer);
    const answered = told.answered === null ? '' : `Question ${told.answered} is answered. `;
    const effect =
      told.rule === null
        ? 'The job was complete, so this has started a follow-up, with its note and its work so far.'
        : `As rule ${told.rule}, it will be in every window from the next call on.`;
    result(flags, told, answered + effect);
    return suggest(context, jobId);
  });
}

function decide(name: string, decision: client.Decision, flags: Flags): Promise<number> {
  return withJob(name, 'offer', async (context, jobId) => {
    const held = await client.decide(context.session, jobId, decision);
    const verb = decision.approved ? 'Approved, once' : 'Denied';
    result(flags, { ...held, approved: decision.approved }, plain(`${verb}: ${callText(held)}`));
    return suggest(context, jobId);
  });
}

export function approve(name: string, call: string | undefined, flags: Flags): Promise<number> {
  return decide(name, { approved: true, call }, flags);
}

export function deny(
  name: string,
  call: string | undefined,
  flags: Flags & { reason?: string },
): Promise<number> {
  return decide(name, { approved: false, call, reason: flags.reason }, flags);
}

async function suggest({ session }: Context, jobId: string): Promise<number> {
  const job = await status(session, jobId);
  const isGoing = job.state === 'running' || job.state === 'waiting';
  if (isGoing) say(`To follow the job: stint watch ${jobName(job)}`);
  else
    say(`The job ${job.state === 'failed' ? 'has' : 'is'} ${job.state}. See: stint status ${jobName(job)}`);
  return EXIT.ok;
}
