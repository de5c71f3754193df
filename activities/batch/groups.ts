import { sha256 } from '../../core/hash.js';
import { groupBrief, isCategorical } from '../../core/templates/brief.js';
import { questionMaker } from '../../core/templates/question.js';
import { asText, variablesOf } from '../../core/templates/template.js';
import { count } from '../../core/text/counts.js';
import { oneLine } from '../../core/text/markdown.js';
import { finishCarried, insertAnswers, reuseAnswers } from '../../db/batch/answers.js';
import {
  earlierGroupKeys,
  type GroupFields,
  groupStarts,
  type Member,
  readMembers,
} from '../../db/batch/groups.js';
import { getRevision, insertPass, type Revision, recount } from '../../db/batch/passes.js';
import {
  insertRecords,
  markDuplicates,
  packRecord,
  readRecords,
  type StoredRecord,
} from '../../db/batch/records.js';
import type { AnswerEntry } from '../../db/calls/commit.js';
import { type Job, lockJob } from '../../db/jobs/jobs.js';
import type { Db, Ledger } from '../../db/postgres/query.js';

const GROUPS_AT_ONCE = 200;

/**
 * Makes a record of each group, from its members' answers, in a pass that stints then work on like any other.
 * A group's text holds no indexes, so one that is unchanged in a later revision is answered from the ledger.
 */
export async function makeGroups(ledger: Ledger, job: Job, revision: Revision): Promise<void> {
  const brief = groupBrief(revision.records.brief);
  const makeQuestion = questionMaker(brief);
  await ledger.transaction(async (tx) => {
    // Holding the job keeps a retry or a correction from changing the members meanwhile.
    if ((await lockJob(tx, job.id)).epoch !== job.epoch || (await getRevision(tx, revision.id)).groups)
      return;
    const passId = await insertPass(tx, revision.id, 'groups', brief);
    const isCounted = isCategorical(revision.records.brief);
    for await (const groups of readGroups(tx, revision)) {
      const gone = groups.flatMap(({ carried, id }) => (carried === null ? [] : [id ?? '']));
      const earlier = await earlierGroupKeys(tx, job.id, gone);
      const counts: AnswerEntry[] = [];
      const rows = groups.map((group) => {
        const filing = { ...makeQuestion(group), groupIndex: null };
        if (group.carried !== null) {
          const key = earlier.get(group.id ?? '');
          return packRecord(group, {
            ...filing,
            key: key ?? filing.key,
            empty: !key,
            carried: group.carried,
          });
        }
        if (!isCounted) return packRecord(group, filing);
        const key = sha256('counts', group.text);
        counts.push({ key, output: group.text });
        return packRecord(group, { ...filing, key });
      });
      await insertAnswers(tx, job.id, counts);
      await insertRecords(tx, job.id, passId, rows);
    }
    await markDuplicates(tx, passId);
    await reuseAnswers(tx, { jobId: job.id, brief, limits: job.options }, passId);
    await finishCarried(tx, job.id, passId, 'its summary has been deleted');
    await recount(tx, passId);
  });
}

async function* readGroups(tx: Db, { jobId, records, groupBy }: Revision): AsyncGenerator<StoredRecord[]> {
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
      const failed = own.filter((member) => member.failed).length;
      const fields: GroupFields = {
        title: isChat ? leader.chat?.title || opening(leader.text) : name,
        first: leader.index,
        last: own.at(-1)?.index ?? leader.index,
        count: own.length,
        ...(failed > 0 && { failed }),
        line: starts[at]?.line ?? 1,
      };
      const answered = own.filter((member) => member.output !== null);
      const text = isCategorical(records.brief) ? countsOf(answered) : linesOf(answered, failed);
      return { ...leader, index: from + at, id: name, role: null, text, fields, chat: null, context: null };
    });
  }
}

function linesOf(members: Member[], failed: number): string {
  const lines = members.map(({ role, output }) =>
    oneLine(`${role === null ? '' : `${role}: `}${asText(output)}`),
  );
  if (lines.length > 0 && failed > 0) lines.push(`(Missing from these lines: ${failed} more, which failed.)`);
  return lines.join('\n');
}

/** Commonest first, as in "3 late, 1 lost". */
function countsOf(members: Member[]): string {
  const counts = new Map<string, number>();
  for (const { output } of members) counts.set(asText(output), (counts.get(asText(output)) ?? 0) + 1);
  return [...counts]
    .sort(([, a], [, b]) => b - a)
    .map(([value, times]) => `${count(times)} ${value}`)
    .join(', ');
}

/** Stands in for the title of a conversation that has none. */
function opening(text: string): string {
  const line = oneLine(text.slice(0, 400));
  return line.length <= 60 ? line : `${line.slice(0, 60).replace(/\s\S{0,20}$|[\ud800-\udbff]$/, '')}…`;
}
