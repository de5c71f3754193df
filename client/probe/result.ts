import { AGENT_WINDOW } from '../../core/agent/limits.js';
import { resultOf } from '../../core/probe/result.js';
import { latestRevision, type Pass } from '../../db/batch/passes.js';
import { probesOf, readTrials } from '../../db/batch/probes.js';
import type { Db } from '../../db/postgres/query.js';
import { priceOf } from '../../providers/index.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Target } from '../../schema/calls/endpoint.js';
import type { ProbeResult } from '../../schema/probe/result.js';
import type { Session } from '../session.js';

async function resultIn(db: Db, { id, brief }: Pass): Promise<ProbeResult | null> {
  return brief.probe === undefined ? null : resultOf(brief.probe, await readTrials(db, id));
}

/** What a probe has found so far. Null for a batch. */
export async function probeResult({ ledger: { db } }: Session, jobId: string): Promise<ProbeResult | null> {
  return resultIn(db, (await latestRevision(db, jobId)).records);
}

/** A warning for a job whose windows may be longer than the latest probe of its model found safe. */
export async function beyondSafeLength(
  db: Db,
  target: Pick<Brief, 'model' | 'endpoint'>,
  windowTokens: number,
): Promise<string | false> {
  for (const { job, pass } of await probesOf(db, target)) {
    const result = await resultIn(db, pass);
    if (result === null) continue;
    const { safeLength, ceiling } = result;
    const mayReach = `This job's windows may reach ${windowTokens} tokens, and probe ${job.id}`;
    if (safeLength !== null) {
      const found =
        ceiling.cause === 'longest' || ceiling.cause === 'unmeasured'
          ? 'measured no further'
          : 'found it unsafe at the next length';
      return (
        windowTokens > safeLength &&
        `${mayReach} gives ${target.model} a safe length of ${safeLength}: it ${found}. --window-tokens sets the size.`
      );
    }
    if (ceiling.cause === 'score' || ceiling.cause === 'context-window')
      return `${mayReach} found no safe length for ${target.model}: it failed even the shortest, ${ceiling.length} tokens.`;
  }
  return false;
}

/** An agent's window, unless the user chooses one: as large as code needs, within what the model reads well. */
export async function defaultWindowOf(db: Db, target: Target & { model: string }): Promise<number> {
  // Every model with a list price takes at least 128,000 tokens.
  const usual = priceOf(target, target.model) === null ? AGENT_WINDOW.unknownModel : AGENT_WINDOW.most;
  for (const { pass } of await probesOf(db, target)) {
    const { safeLength = null, ceiling } = (await resultIn(db, pass)) ?? {};
    const isLimit = ceiling?.cause === 'score' || ceiling?.cause === 'context-window';
    if (isLimit) return Math.min(AGENT_WINDOW.most, Math.max(AGENT_WINDOW.least, safeLength ?? 0));
    if (safeLength !== null) return Math.min(AGENT_WINDOW.most, Math.max(usual, safeLength));
  }
  return usual;
}
