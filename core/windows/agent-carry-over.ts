/** What code tells a stint of the one before, whether or not the model wrote a note. */

import type { EarlierTurn } from '../../schema/agent/turn.js';
import { isOwnTool } from '../agent/own-tools.js';
import type { ToolRequest } from '../agent/reply.js';
import { callId, requestsOf, textOf } from '../agent/reply.js';
import { isObject } from '../json.js';
import { clip } from '../text/clip.js';
import { counted } from '../text/counts.js';
import { oneLine } from '../text/markdown.js';

const LOOKS = ['read', 'list', 'search', 'output'];
/** Stint's own lines in a result, which were about that stint. */
const OWN_REMARK = /^\[(working folder: |[\d,]+ of [\d,]+ lines shown|cut after )/;
const RESULT_LINES = 3;
const LINE_CHARACTERS = 200;

/** The calls in order, each with the end of its result, and the model's last words. The latest are kept. */
export function callsOf(turns: EarlierTurn[], characters: number): string {
  const shorten = (text: string): string => clip(text, LINE_CHARACTERS);
  const entries = turns.flatMap(({ toolCalls }) =>
    toolCalls.flatMap((call) => {
      const [name = ''] = call.tried.split(' ');
      if (name === 'recall' || (name === 'note' && !call.failed)) return [];
      if (LOOKS.includes(name) && !call.failed) return [`${callId(call)} ${call.tried}`];
      const lines = call.result.split('\n').filter((line) => line.trim() !== '' && !OWN_REMARK.test(line));
      const isReport = (name === 'write' || name === 'edit') && !call.failed;
      if (isReport) return [`${callId(call)} ${shorten(lines[0] ?? '')}`];
      const ending = lines
        .slice(Number(call.failed && lines.length > 1))
        .slice(-RESULT_LINES)
        .map(shorten);
      return [[`${callId(call)} ${call.tried}: ${call.failed ? 'failed' : 'ok'}`, ...ending].join('\n  ')];
    }),
  );
  const said = turns.map(({ reply }) => oneLine(textOf(reply))).findLast(Boolean);
  if (said !== undefined) entries.push(`You last said: ${clip(said, 2 * LINE_CHARACTERS)}`);

  let room = characters;
  const kept = entries.slice(
    entries.findLastIndex((entry) => {
      room -= entry.length + 1;
      return room < 0;
    }) + 1,
  );
  const omitted = entries.length - kept.length;
  return [
    `These calls were made. What they did stands, so do not do it again${omitted > 0 ? ` (${omitted} earlier ones are left out)` : ''}:`,
    ...kept,
  ].join('\n');
}

/** Whether work was done after the turn in which the next step was last stated, which may well have been that step. */
export function isNextStale(turns: EarlierTurn[]): boolean {
  const states = ({ name, input }: ToolRequest): boolean =>
    ['note', 'recall'].includes(name) && isObject(input) && Boolean(input.next);
  const requests = turns.map(({ reply, stopReason }) => requestsOf(reply, stopReason));
  const stated = requests.findLastIndex((turn) => turn.some(states));
  // The test's answer names what is about to be done, in that same turn.
  const from = requests[stated]?.some(({ name }) => name === 'note') ? stated + 1 : Math.max(0, stated);
  return requests
    .slice(from)
    .some((turn) => turn.some(({ name }) => !LOOKS.includes(name) && !isOwnTool(name)));
}

/** Whole files of a patch, as many as fit. A file that is too large does not crowd out the rest. */
export function fitDiff(patch: string, characters: number): string {
  let room = characters;
  const files = patch
    .split(/^(?=diff --git )/m)
    .map((file) => file.replace(/^(diff --git|index) .*\n/gm, ''));
  const shown = files.filter((file) => {
    if (file.length > room) return false;
    room -= file.length;
    return true;
  });
  const omitted = files.length - shown.length;
  return shown.join('') + (omitted > 0 ? `(${counted(omitted, 'more file')}: output handle "changes")` : '');
}
