import { existsSync } from 'node:fs';
import { correctFromSheet } from '../../client/eval/correct.js';
import { evaluate as evaluateJob } from '../../client/eval/index.js';
import { writeSheet } from '../../client/eval/sheet.js';
import { findJob } from '../../client/jobs/find.js';
import { status } from '../../client/jobs/watch.js';
import type { Session } from '../../client/session.js';
import { usageError } from '../../core/errors.js';
import type { EvalRequest } from '../../schema/batch/evaluation.js';
import { EXIT } from '../exit.js';
import { follow } from '../follow.js';
import { type Flags, note, result, warn } from '../output.js';
import { withJob } from '../services.js';
import { evaluationText } from '../view/eval.js';
import { counted, quoted, shortPath } from '../view/text.js';

type EvalFlags = Flags &
  Omit<EvalRequest, 'against'> & { against?: string; sample?: number; seed?: number; out?: string };

/** A short number is a revision, unless a folder has that name. */
async function againstOf(session: Session, given: string): Promise<EvalRequest['against']> {
  const [, job, revision] = (!existsSync(given) && /^(?:(.*)@)?(\d{1,4})$/.exec(given)) || ['', given];
  return {
    job: job ? await findJob(session, job) : undefined,
    revision: revision === undefined ? undefined : Number(revision),
  };
}

export function evaluate(name: string, flags: EvalFlags): Promise<number> {
  const { sample, seed, out, against, ...request } = flags;
  if (
    (sample ?? seed ?? out) !== undefined &&
    (sample === undefined || (request.truth ?? request.from ?? against) !== undefined)
  )
    throw usageError(
      'bad-usage',
      '--sample N writes a review sheet, and goes only with --out, --seed, --step and --revision.',
      'Write the sheet first, and score it with --from once it is filled in.',
    );
  return withJob(name, 'offer', async ({ session }, jobId) => {
    if (sample !== undefined) {
      const written = await writeSheet(session, jobId, {
        ...request,
        size: sample,
        seed,
        to: out ?? 'review.xlsx',
      });
      for (const warning of written.warnings) warn(warning);
      const file = quoted(shortPath(written.file));
      const step = flags.step === undefined ? '' : ` --step ${flags.step}`;
      result(flags, written, `Wrote ${counted(written.rows, 'row')} to ${file}`);
      note(
        `In each row, write yes or no under "correct", or the right answer under "truth". Then: stint eval ${jobId}${step} --from ${file}`,
      );
      return EXIT.ok;
    }
    const found = await evaluateJob(session, jobId, {
      ...request,
      against: against === undefined ? undefined : await againstOf(session, against),
    });
    for (const warning of found.warnings) warn(warning);
    result(flags, found, evaluationText(found));
    return EXIT.ok;
  });
}

export function correct(
  name: string,
  from: string,
  { step, json, detach }: Flags & { step?: string; detach?: boolean },
): Promise<number> {
  return withJob(name, 'replace', async (context, jobId) => {
    const since = (await status(context.session, jobId)).checkpoint?.id ?? 0;
    const { corrected, warnings } = await correctFromSheet(context.session, jobId, { from, step });
    for (const warning of warnings) warn(warning);
    note(`Accepted corrections to ${counted(corrected, 'row')}.`);
    return follow(context, jobId, { json, detach, since, pauses: true });
  });
}
