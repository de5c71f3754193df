import type { Message } from '@anthropic-ai/sdk/resources/messages';
import type { BatchError } from 'openai/resources/batches';
import { z } from 'zod';
import { type Batch, type Batches, DAY_MS } from '../batches.js';
import { errors, invalid, notFound, Rejection } from '../errors.js';
import { pageOf } from '../paging.js';
import { type Exchange, worded } from '../protocol.js';
import { parseJson } from '../request.js';
import type { State } from '../state.js';
import { send, sendFault } from '../wire.js';
import { CHAT_PATH, readInput } from './batch-input.js';
import { completionOf } from './completion.js';
import { DIALECTS } from './dialects.js';
import { expiryShape, unixTime } from './files.js';
import { metadataShape, parseAs } from './request.js';

const createShape = z.strictObject({
  input_file_id: z.string(),
  endpoint: z.literal(CHAT_PATH),
  completion_window: z.literal('24h'),
  metadata: metadataShape,
  output_expires_after: expiryShape,
});

/** What OpenAI knows of a batch and Anthropic does not. */
interface Details {
  order: z.infer<typeof createShape>;
  tokens: number;
  problems: BatchError[];
  /** Written when the batch is first seen to have ended. */
  files?: { output_file_id: string | null; error_file_id: string | null };
}

const DETAILS = new WeakMap<Batch, Details>();

const NOT_RUN = {
  expired: { code: 'batch_expired', message: 'The completion window ended before this request was run.' },
  canceled: { code: 'batch_cancelled', message: 'The batch was cancelled before this request was run.' },
};

function detailsOf(batch: Batch): Details {
  return DETAILS.get(batch) ?? notFound(`No batch found with id '${batch.id}'.`);
}

function lineOf(batch: Batch, { custom_id, result }: Batch['results'][number]): string {
  const line = (response: object | null, error: object | null): string =>
    `${JSON.stringify({ id: `batch_req_${custom_id}`, custom_id, response, error })}\n`;
  const answered = (status_code: number, body: unknown) =>
    line({ status_code, request_id: `req_${custom_id}`, body }, null);
  if (result.type === 'succeeded')
    return answered(200, completionOf(result.message as Message, DIALECTS.openai));
  if (result.type !== 'errored') return line(null, NOT_RUN[result.type]);
  const { status, body = '' } = worded(batch.caller.protocol, batch.errors.get(custom_id) ?? errors.server());
  return answered(status, body.startsWith('{') ? JSON.parse(body) : body);
}

function writeFiles({ files, options }: State, batch: Batch, { order }: Details): Details['files'] {
  const listed = batch.results.filter(({ result }) => !(options.omitsUntried && result.type in NOT_RUN));
  const write = (name: string, succeeded: boolean): string | null => {
    const results = listed.filter(({ result }) => (result.type === 'succeeded') === succeeded);
    if (results.length === 0) return null;
    const text = results.map((each) => lineOf(batch, each)).join('');
    const content = { name: `${batch.id}_${name}.jsonl`, purpose: 'batch_output', text, batch };
    return files.add(content, order.output_expires_after?.seconds).id;
  };
  return { output_file_id: write('output', true), error_file_id: write('error', false) };
}

function statusOf({ options }: State, batch: Batch): string {
  if (detailsOf(batch).problems.length > 0) return 'failed';
  if (batch.status === 'in_progress') return options.batchPhase ?? 'in_progress';
  if (batch.status === 'canceling') return 'cancelling';
  if (batch.canceledAt !== undefined) return 'cancelled';
  return batch.results.some(({ result }) => result.type === 'expired') ? 'expired' : 'completed';
}

function describe(state: State, batch: Batch, status = statusOf(state, batch)): object {
  const details = detailsOf(batch);
  const { input_file_id, endpoint, completion_window, metadata = null } = details.order;
  const hasStarted = status !== 'validating' && status !== 'failed';
  if (hasStarted && batch.status === 'ended') details.files ??= writeFiles(state, batch, details);
  const results = hasStarted ? batch.results : [];
  const completed = results.filter(({ result }) => result.type === 'succeeded').length;
  const reachedAt = (name: string) => (status === name ? unixTime(batch.endedAt ?? batch.createdAt) : null);
  return {
    id: batch.id,
    object: 'batch',
    endpoint,
    input_file_id,
    completion_window,
    metadata,
    status,
    errors: status === 'failed' ? { object: 'list', data: details.problems } : null,
    output_file_id: null,
    error_file_id: null,
    ...details.files,
    request_counts: {
      total: hasStarted ? batch.entries.length : 0,
      completed,
      failed: results.length - completed,
    },
    created_at: unixTime(batch.createdAt),
    expires_at: unixTime(batch.createdAt + DAY_MS),
    in_progress_at: hasStarted ? unixTime(batch.createdAt) : null,
    finalizing_at: reachedAt('finalizing') ?? reachedAt('completed'),
    completed_at: reachedAt('completed'),
    failed_at: reachedAt('failed'),
    expired_at: reachedAt('expired'),
    cancelling_at: batch.canceledAt === undefined ? null : unixTime(batch.canceledAt),
    cancelled_at: reachedAt('cancelled'),
  };
}

async function create(state: State, batches: Batches, { body, caller, response }: Exchange): Promise<void> {
  const order = parseAs(createShape, parseJson(body));
  const file = state.files.find(order.input_file_id);
  if (file.purpose !== 'batch') invalid("The input file must have the purpose 'batch'.", 'input_file_id');
  const { entries, problems, tokens } = readInput(file.text);
  const { batchQueueTokens: most = Number.POSITIVE_INFINITY } = state.options;
  const unfinished = batches.listFor(caller).filter((batch) => batch.status !== 'ended');
  if (unfinished.reduce((sum, batch) => sum + detailsOf(batch).tokens, tokens) > most) {
    const message = `Enqueued token limit reached. Limit: ${most} enqueued tokens.`;
    problems.push({ code: 'token_limit_exceeded', message, line: null, param: null });
  }
  const batch = batches.create('batch', entries, caller);
  DETAILS.set(batch, { order, tokens, problems });
  const accepted = JSON.stringify(describe(state, batch, 'validating'));
  if (problems.length > 0) await batches.end(batch, () => 'errored');
  const fault = await state.options.batchCreated?.(batch);
  if (fault) sendFault(response, worded(caller.protocol, fault));
  else send(response, accepted);
}

export async function serveBatches(
  state: State,
  batches: Batches,
  exchange: Exchange,
  route: string,
  id: string,
): Promise<void> {
  const json = (value: object): void => send(exchange.response, JSON.stringify(value));
  const all = batches.listFor(exchange.caller);
  const find = (): Batch =>
    all.find((batch) => batch.id === id) ?? notFound(`No batch found with id '${id}'.`);
  switch (route) {
    case 'POST all':
      return create(state, batches, exchange);
    case 'GET all': {
      const page = pageOf(all, exchange.url.searchParams, { after: 'after', most: 100 });
      return json({ object: 'list', ...page, data: page.data.map((batch) => describe(state, batch)) });
    }
    case 'GET one':
      return json(describe(state, find()));
    case 'POST cancel': {
      const batch = find();
      if (batch.status === 'ended')
        throw new Rejection(
          errors.conflict({ message: `Cannot cancel a batch with status '${statusOf(state, batch)}'.` }),
        );
      batches.cancel(batch);
      return json(describe(state, batch));
    }
    default:
      return notFound('Not found');
  }
}
