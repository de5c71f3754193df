/** Which hits belong to one conversation, in whatever jobs it is. */
import type { AnsweredRow, Place } from '../../../db/search/rows.js';

type Row = Place & AnsweredRow & { rank: number };

/** Null for a row that stands alone. A chat's id is the same in every export, but a table's may recur in another file. */
function conversationKeys(rows: Row[]): (string | null)[] {
  const chats = new Set(rows.flatMap(({ chat, conversation }) => (chat === null ? [] : [conversation])));
  return rows.map(({ pass, id, source, conversation }) => {
    // A group by another field has the conversation of its first member.
    if (conversation === null || (pass.kind === 'groups' && id !== conversation)) return null;
    return JSON.stringify(chats.has(conversation) ? [conversation] : [conversation, source]);
  });
}

/** A message that is in several jobs is kept once, at its best rank, and from the job of its conversation's best hit. */
export function withoutCopies<Given extends Row>(rows: Given[]): Given[] {
  const jobOfConversation = new Map<string, string>();
  const kept: Given[] = [];
  const placeOfMessage = new Map<string, number>();
  for (const row of rows) {
    const { pass, conversation, id, role, textHash } = row;
    if (conversation === null) {
      kept.push(row);
      continue;
    }
    if (!jobOfConversation.has(conversation)) jobOfConversation.set(conversation, pass.jobId);
    // A group's text is its members' answers, which differ from job to job.
    const content = pass.kind === 'groups' ? row.fields.title : textHash.toString('hex');
    const message = JSON.stringify([conversation, pass.kind, pass.name, id, role, content]);
    const place = placeOfMessage.get(message) ?? kept.length;
    const earlier = kept[place];
    if (earlier === undefined || earlier.pass.jobId === pass.jobId)
      placeOfMessage.set(message, kept.push(row) - 1);
    else if (jobOfConversation.get(conversation) === pass.jobId) kept[place] = { ...row, rank: earlier.rank };
  }
  return kept;
}

/** `items` go with `rows`. Each conversation's come together, where its first is. */
export function byConversation<Item>(rows: Row[], items: Item[]): Item[][] {
  const keys = conversationKeys(rows);
  const groups = new Map<string | number, Item[]>();
  for (const [at, item] of items.entries()) {
    const key = keys[at] ?? at;
    groups.set(key, [...(groups.get(key) ?? []), item]);
  }
  return [...groups.values()];
}
