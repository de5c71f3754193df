import { reuseAnswers } from '../../db/answers.js';
import type { Db, Ledger } from '../../db/connection.js';
import { type GroupFields, groupStarts, type Member, readMembers } from '../../db/groups.js';
import { type Job, lockJob } from '../../db/jobs.js';
import { getRevision, insertPass, type Revision, recount } from '../../db/passes.js';
import { insertRecords, markDuplicates, packRecord, readRecords } from '../../db/records.js';
import { groupBrief } from '../../schema/brief.js';
import { oneLine } from '../../schema/markdown.js';
import { asText, variablesOf } from '../../schema/prompt.js';
import { poser } from '../../schema/question.js';
import type { PlacedRecord } from '../../schema/record.js';

const GROUPS_AT_ONCE = 200;

/**
 * Makes a record of each group, from its members' answers, in a pass that stints then work on like any other.
 * A group's text holds no indexes, so one that is unchanged in a later revision is answered from the ledger.
 */
export async function makeGroups(ledger: Ledger, job: Job, revision: Revision): Promise<void> {
  const brief = groupBrief(revision.records.brief);
  const pose = poser(brief);
  await ledger.transaction(async (tx) => {
    // Holding the job keeps a retry or a correction from changing the members meanwhile.
    if ((await lockJob(tx, job.id)).epoch !== job.epoch || (await getRevision(tx, revision.id)).groups)
      return;
    const passId = await insertPass(tx, revision.id, 'groups', brief);
    for await (const groups of readGroups(tx, revision)) {
      await insertRecords(
        tx,
        job.id,
        passId,
        groups.map((group) => packRecord(group, { ...pose(group), groupIndex: null })),
      );
    }
    await markDuplicates(tx, passId);
    await reuseAnswers(tx, { jobId: job.id, fresh: job.options.fresh }, passId);
    await recount(tx, passId);
  });
}

async function* readGroups(tx: Db, { jobId, records, groupBy }: Revision): AsyncGenerator<PlacedRecord[]> {
  const allStarts = await groupStarts(tx, records.id);
  for (let from = 0; from < allStarts.length; from += GROUPS_AT_ONCE) {
    const starts = allStarts.slice(from, from + GROUPS_AT_ONCE);
    const members = starts.map((): Member[] => []);
    for (const member of await readMembers(tx, records.id, from, from + starts.length - 1)) {
      members[member.group - from]?.push(member);
    }
    // Groups are numbered as they first appear, so their first members are in the same order.
    const leaders = await readRecords(
      tx,
      jobId,
      records.id,
      starts.map((start) => start.first),
    );
    yield leaders.map((leader, at) => {
      const own = members[at] ?? [];
      const name = asText(variablesOf(leader)[groupBy ?? '']).trim();
      const isChat = groupBy === 'conversation' && leader.chat !== null;
      const fields: GroupFields = {
        title: isChat ? leader.chat?.title || opening(leader.text) : name,
        first: leader.index,
        last: own.at(-1)?.index ?? leader.index,
        count: own.length,
        line: starts[at]?.line ?? 1,
      };
      const text = own
        .filter((member) => member.output !== null)
        .map(lineOf)
        .join('\n');
      return { ...leader, index: from + at, id: name, role: null, text, fields, chat: null, context: null };
    });
  }
}

function lineOf({ role, output }: Member): string {
  return oneLine(role === null ? asText(output) : `${role}: ${asText(output)}`);
}

/** Stands in for the title of a conversation that has none. */
function opening(text: string): string {
  const line = oneLine(text.slice(0, 400));
  return line.length <= 60 ? line : `${line.slice(0, 60).replace(/\s\S{0,20}$|[\ud800-\udbff]$/, '')}…`;
}
