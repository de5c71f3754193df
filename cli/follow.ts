import { callsAfter } from '../client/agent/turns.js';
import { pause } from '../client/jobs/control.js';
import { failures, fleet, labelCounts, origins, status as readStatus, watch } from '../client/jobs/watch.js';
import { probeResult } from '../client/probe/result.js';
import { KINDS } from '../core/jobs/kinds.js';
import type { JobStatus } from '../schema/jobs/status.js';
import { EXIT, exitCodeOf } from './exit.js';
import { onInterrupts } from './interrupt.js';
import { type Flags, plain, result, warn } from './output.js';
import type { Context } from './services.js';
import { turnLine } from './view/agent.js';
import { probeText } from './view/probe.js';
import { Progress } from './view/progress.js';
import { reportText } from './view/report.js';
import { NO_PROGRESS } from './view/shipments.js';
import { jobName, labelsJson, reasonText, statusText } from './view/status.js';

export interface Following extends Flags {
  detach?: boolean;
  /** The id of the last checkpoint report that is old news. */
  since: number;
  /** Whether Ctrl-C pauses the job, or only stops the command. */
  pauses: boolean;
}

/** Shows a job's progress until it ends or needs a person, then its status. Returns the exit code. */
export async function follow(context: Context, jobId: string, how: Following): Promise<number> {
  if (how.detach)
    return printStatus(context, await readStatus(context.session, jobId), how).then(() => EXIT.ok);
  const { status, reportShown } = await showProgress(context, jobId, how);
  return printStatus(context, status, how, reportShown);
}

/** Returns the job's status at rest, and whether its last checkpoint report was among those printed. */
export async function showProgress(
  { session }: Context,
  jobId: string,
  how: Following,
): Promise<{ status: JobStatus; reportShown: boolean }> {
  let last = await readStatus(session, jobId);
  const progress = new Progress();
  let paused: Promise<number> | undefined;
  const pauseJob = (): void => {
    progress.say('Pausing once the calls in flight have landed. Ctrl-C again leaves without waiting.');
    paused = pause(session, jobId).then(
      () => EXIT.needsPerson,
      () => {
        progress.say(
          `The ledger could not be reached, so the job is not paused. Try: stint pause ${jobName(last)}`,
        );
        return process.exit(EXIT.service);
      },
    );
  };
  const leave = (): void => void paused?.then((code) => process.exit(code));
  const stopListening = how.pauses ? onInterrupts(pauseJob, leave) : undefined;

  let shown = how.since;
  let shipped = false;
  let lastCall = { turn: last.agent?.turns ?? 0, position: Number.POSITIVE_INFINITY };
  try {
    for await (const { status, reports } of watch(session, jobId, how.since)) {
      for (const report of reports.filter(({ ok, trigger }) => !ok || trigger === 'resume')) {
        progress.say(reportText(report));
        shown = report.id;
      }
      const isNewWait = status.state === 'waiting' && status.reason?.code !== last.reason?.code;
      if (isNewWait && status.reason?.code !== 'missing-key') progress.say(`Waiting. ${reasonText(status)}`);
      if (!shipped && status.state === 'running' && status.shipments.length > 0) {
        progress.say(NO_PROGRESS);
        shipped = true;
      }
      const { phase, listing } = status.agent ?? {};
      if (listing && phase && phase.number > 1 && phase.number !== last.agent?.phase?.number)
        progress.say(plain(listing.join('\n  ')));
      // The ledger may be away for a moment, and the calls are then shown with the next update.
      for (const call of status.agent === null
        ? []
        : await callsAfter(session, jobId, lastCall).catch(() => [])) {
        progress.say(turnLine(call));
        lastCall = call;
      }
      progress.show(status);
      last = status;
    }
  } finally {
    stopListening?.();
    progress.end();
  }
  return { status: last, reportShown: shown > how.since && shown === last.checkpoint?.id };
}

/** Prints a job's status as a command's result. Returns the exit code that goes with it. */
export async function printStatus(
  context: Context,
  status: JobStatus,
  flags: Flags,
  reportShown = false,
): Promise<number> {
  const ui = context.linkTo(status);
  const causes =
    status.failed > 0 || status.steps?.some(({ failed }) => failed > 0)
      ? await failures(context.session, status.id)
      : [];
  const report =
    status.checkpoint?.ok === false && !reportShown ? `${reportText(status.checkpoint)}\n\n` : '';
  const { unit, isPreview } = KINDS[status.kind];
  const labels = unit !== 'record' ? [] : await labelCounts(context.session, status.id);
  for (const { warning } of labels) if (warning !== null) warn(warning);
  const answers = unit === 'record' && !isPreview ? await origins(context.session, status.id) : [];
  const agents = status.steps === null ? [] : await fleet(context.session, status.id);
  const details = {
    failures: causes,
    labels,
    origins: answers,
    ui,
    ...(agents.length > 0 && { fleet: agents }),
  };
  const found = unit === 'trial' ? await probeResult(context.session, status.id) : null;
  const maps = found !== null && status.done > 0 ? `${probeText(found)}\n\n` : '';
  result(
    flags,
    { ...found, ...status, ...details, ...labelsJson(status, labels) },
    report + maps + statusText(status, details),
  );
  return exitCodeOf(status);
}
