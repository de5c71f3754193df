import type { Env } from '../../core/environment/settings.js';
import { limitsOf } from '../../core/jobs/limits.js';
import type { Revision } from '../../db/batch/passes.js';
import { repeatedIds } from '../../db/batch/records.js';
import type { Db } from '../../db/postgres/query.js';
import { accessFrom } from '../../providers/access.js';
import { providerOf } from '../../providers/index.js';
import type { Brief } from '../../schema/batch/brief.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Options } from '../../schema/jobs/options.js';
import { beyondSafeLength } from '../probe/result.js';
import type { Carried } from './records.js';
import type { StoredRevision } from './revision.js';

interface Circumstances {
  options: Options;
  env: Env;
  taken: StoredRevision;
  carried: Carried;
}

/** Warnings about a submission. */
export async function warningsFor(
  tx: Db,
  revision: Revision,
  { options, env, taken, carried }: Circumstances,
): Promise<string[]> {
  const { brief } = revision.records;
  const { endpoint } = brief;
  const isBuiltIn = endpoint === BUILTIN_ENDPOINT;
  const isInstructed = [options.brief, options.prompt, options.rules].some((said) => said !== undefined);
  const some = (count: number, one: string, many: string): string =>
    count === 1 ? `1 ${one}` : `${count} ${many}`;
  return [
    isBuiltIn &&
      isInstructed &&
      'The extractive model picks a sentence from each record; it follows no prompt or rule.',
    ...new Set(revision.steps.map((step) => aboutEndpoint(step.brief, options, env))),
    carried.conversations > 0 &&
      `${some(carried.conversations, 'conversation is', 'conversations are')} no longer in the input, and kept from the last revision without being sent. --prune removes such conversations.`,
    taken.isNew &&
      taken.corrected > 0 &&
      `${some(taken.corrected, 'record keeps its', 'records keep their')} accepted correction. --drop-corrections asks the model again.`,
    taken.isNew &&
      taken.unfit > 0 &&
      `${some(taken.unfit, 'accepted correction fails', 'accepted corrections fail')} the present checks, so the model answers instead.`,
    revision.records.empty === revision.records.total &&
      'The prompt comes out blank for every record, so nothing is sent. Check its conditions and fields.',
    taken.isNew && (await aboutIds(tx, revision)),
    await beyondSafeLength(tx, revision.records.brief, limitsOf(options).windowTokens),
  ].filter((warning) => warning !== false);
}

function aboutEndpoint(brief: Brief, options: Options, env: Env): string | false {
  const { endpoint, provider } = brief;
  if (endpoint === BUILTIN_ENDPOINT || endpoint === (accessFrom(env, provider)?.endpoint ?? endpoint))
    return false;
  const remedy =
    endpoint === options.endpoint
      ? 'Use --endpoint to move it.'
      : "To move a step, run the job into a new folder, which reuses the other steps' answers.";
  return `This job is pinned to ${endpoint}, whatever ${providerOf(brief).urlVariable} says. ${remedy}`;
}

async function aboutIds(tx: Db, revision: Revision): Promise<string | false> {
  const { count, examples } = await repeatedIds(tx, revision.records.id);
  const named = examples.map((id) => JSON.stringify(id)).join(', ') + (count > examples.length ? ', …' : '');
  return (
    count > 0 &&
    `${count === 1 ? 'An id is' : `${count} ids are`} used by more than one record: ${named}. Each keeps its own line.`
  );
}
