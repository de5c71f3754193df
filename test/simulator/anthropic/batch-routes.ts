import type { ServerResponse } from 'node:http';
import type { MessageBatch } from '@anthropic-ai/sdk/resources/messages/batches';
import { z } from 'zod';
import { type Batch, type Batches, DAY_MS } from '../batches.js';
import { invalid, notFound } from '../errors.js';
import { pageOf } from '../paging.js';
import type { Exchange } from '../protocol.js';
import { parseBody } from '../request.js';
import type { State } from '../state.js';
import { send, sendFault, sendLines } from '../wire.js';

export const BATCHES_PATH = '/v1/messages/batches';
const RETENTION_MS = 29 * DAY_MS;

// `params` is checked only when the batch ends.
const createShape = z.strictObject({
  requests: z
    .array(
      z.strictObject({
        custom_id: z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/),
        params: z.record(z.string(), z.unknown()),
      }),
    )
    .min(1)
    .max(100_000),
});

function timestamp(ms: number | undefined): string | null {
  return ms === undefined ? null : new Date(ms).toISOString();
}

function describe(batch: Batch, origin: string, now: number): MessageBatch {
  const ended = batch.status === 'ended';
  const counts = {
    processing: ended ? 0 : batch.entries.length,
    succeeded: 0,
    errored: 0,
    canceled: 0,
    expired: 0,
  };
  for (const { result } of batch.results) counts[result.type]++;
  const archivedAt = batch.createdAt + RETENTION_MS;
  return {
    id: batch.id,
    type: 'message_batch',
    processing_status: batch.status,
    request_counts: counts,
    created_at: new Date(batch.createdAt).toISOString(),
    expires_at: new Date(batch.createdAt + DAY_MS).toISOString(),
    ended_at: timestamp(batch.endedAt),
    cancel_initiated_at: timestamp(batch.canceledAt),
    archived_at: now >= archivedAt ? timestamp(archivedAt) : null,
    results_url: ended ? `${origin}${BATCHES_PATH}/${batch.id}/results` : null,
  };
}

async function create(
  state: State,
  batches: Batches,
  { body, caller, url, response }: Exchange,
): Promise<void> {
  const { requests } = parseBody(createShape, body);
  if (new Set(requests.map((entry) => entry.custom_id)).size < requests.length)
    invalid('requests: each `custom_id` must be unique within a batch');
  const batch = batches.create('msgbatch', requests, caller);
  const accepted = JSON.stringify(describe(batch, url.origin, state.now()));
  const fault = await state.options.batchCreated?.(batch);
  if (fault) sendFault(response, fault);
  else send(response, accepted);
}

function download(state: State, batch: Batch, response: ServerResponse): void {
  if (batch.status !== 'ended') invalid(`Batch ${batch.id} has not ended, so it has no results yet.`);
  if (state.now() >= batch.createdAt + RETENTION_MS)
    notFound(`The results of ${batch.id} are no longer kept.`);
  batch.downloads++;
  const lines = batch.results.map((line) => `${JSON.stringify(line)}\n`);
  sendLines(response, lines, 'application/x-jsonl', state.options.cutResultsAfter?.(batch));
}

export async function serveBatches(state: State, batches: Batches, exchange: Exchange): Promise<void> {
  const { method, url, response } = exchange;
  const [, id = '', action] = url.pathname.slice(BATCHES_PATH.length).split('/');
  const view = (batch: Batch): MessageBatch => describe(batch, url.origin, state.now());
  const json = (value: object): void => send(response, JSON.stringify(value));
  switch (`${method} ${id ? (action ?? 'one') : 'all'}`) {
    case 'POST all':
      return create(state, batches, exchange);
    case 'GET all': {
      const page = pageOf(batches.listFor(exchange.caller), url.searchParams);
      return json({ ...page, data: page.data.map(view) });
    }
    case 'GET one':
      return json(view(batches.find(id)));
    case 'GET results':
      return download(state, batches.find(id), response);
    case 'POST cancel':
      batches.cancel(batches.find(id));
      return json(view(batches.find(id)));
    case 'DELETE one': {
      const batch = batches.find(id);
      if (batch.status !== 'ended') invalid(`Batch ${id} cannot be deleted until it has ended.`);
      batch.deleted = true;
      return json({ id, message_batch_id: id, type: 'message_batch_deleted' });
    }
    default:
      return notFound('Not found');
  }
}
