import { findJob } from '../../client/jobs/find.js';
import { status } from '../../client/jobs/watch.js';
import { diffWindows } from '../../client/windows/diff.js';
import { readWindow } from '../../client/windows/read.js';
import { trace as tracePhrase } from '../../client/windows/trace.js';
import { usageError } from '../../core/errors.js';
import type { Place } from '../../schema/calls/shown-window.js';
import { EXIT } from '../exit.js';
import { type Flags, plain, print, result } from '../output.js';
import { withJob } from '../services.js';
import { diffText } from '../view/diff.js';
import { traceText } from '../view/trace.js';
import { windowText } from '../view/window.js';

interface WindowFlags extends Flags {
  text?: boolean;
  request?: boolean;
  step?: string;
  revision?: number;
}

export function window(name: string, place: Place, flags: WindowFlags): Promise<number> {
  return withJob(name, 'offer', async ({ session }, jobId) => {
    const shown = await readWindow(session, jobId, { ...place, step: flags.step, revision: flags.revision });
    const body = JSON.stringify(shown.request);
    if (!flags.request) result(flags, shown, windowText(shown, flags.text === true));
    else if (process.stdout.isTTY) print(plain(body));
    else process.stdout.write(body);
    return EXIT.ok;
  });
}

interface DiffFlags extends Flags {
  with?: string;
  step?: string;
  revision?: number;
  stat?: boolean;
  text?: boolean;
}

export function diff(
  name: string,
  first: Place,
  second: Place | undefined,
  flags: DiffFlags,
): Promise<number> {
  return withJob(name, 'offer', async ({ session }, jobId) => {
    const other = flags.with === undefined ? jobId : await findJob(session, flags.with);
    const isAlone = second === undefined && flags.with === undefined && flags.revision === undefined;
    const from = isAlone ? placeBefore(first, (await status(session, jobId)).agent !== null ? 1 : 0) : first;
    const found = await diffWindows(
      session,
      { ...from, job: jobId, step: flags.step, revision: flags.revision },
      { ...(second ?? first), job: other, step: flags.step },
    );
    result(flags, found, diffText(found, flags.stat ? 'none' : flags.text ? 'whole' : 'excerpts'));
    return EXIT.ok;
  });
}

/** The call before, if one is named, or else the turn or record before. */
function placeBefore({ number, call = 1, group }: Place, lowest: number): Place {
  if (call > 1) return { number, call: call - 1, group };
  if (number > lowest) return { number: number - 1, group };
  throw usageError(
    'bad-usage',
    `Nothing comes before ${number} to compare it with.`,
    'Name a second turn or record, or see this one with `stint window`.',
  );
}

export function trace(name: string, words: string[], flags: Flags): Promise<number> {
  return withJob(name, 'offer', async ({ session }, jobId) => {
    const found = await tracePhrase(session, jobId, words.join(' '));
    result(flags, found, traceText(found));
    return EXIT.ok;
  });
}
