/** An agent's tool calls, for one who follows it. */

import { valueAt } from '../../core/agent/item-fields.js';
import { requestsOf } from '../../core/agent/reply.js';
import { turnsFrom } from '../../db/agent/stints.js';
import type { Session } from '../session.js';

export interface ShownCall {
  turn: number;
  position: number;
  name: string;
  /** The argument that says most about it. */
  subject: string;
  result: string;
  failed: boolean;
}

const MAIN_ARGUMENTS = [
  'command',
  'pattern',
  'path',
  'glob',
  'question',
  'summary',
  'next',
  'handle',
  'entries.0.text',
];

/** The calls that have ended since this one, in order. */
export async function callsAfter(
  { ledger: { db } }: Session,
  jobId: string,
  last: Pick<ShownCall, 'turn' | 'position'>,
): Promise<ShownCall[]> {
  return (await turnsFrom(db, jobId, last.turn)).flatMap(({ reply, stopReason, toolCalls }) =>
    toolCalls
      .filter(
        ({ state, turn, position }) => state === 'done' && (turn > last.turn || position > last.position),
      )
      .map(({ turn, position, result, failed }) => {
        const { name = '', input } = requestsOf(reply, stopReason)[position - 1] ?? {};
        const main = MAIN_ARGUMENTS.map((key) => valueAt(input, key)).find(
          (value) => typeof value === 'string',
        );
        return { turn, position, name, subject: main ?? JSON.stringify(input), result, failed };
      }),
  );
}
