/** The Message Batches routes of one endpoint. */
import type Anthropic from '@anthropic-ai/sdk';
import { APIError } from '@anthropic-ai/sdk';
import { z } from 'zod';
import type { ErrorContext } from '../errors.js';
import { ProviderError } from '../errors.js';
import type { BatchApi, BatchRequest, BatchResult, RemoteBatch } from '../provider.js';
import { BATCH_SECONDS, downloadLines } from '../transport.js';
import { toReply } from './decode.js';
import { classify } from './errors.js';

const PATH = '/v1/messages/batches';

const STATES: Record<string, RemoteBatch['state']> = { canceling: 'cancelling', ended: 'ended' };

const batchSchema = z
  .object({
    id: z.string().regex(/^[\w-]+$/),
    processing_status: z.string(),
    created_at: z.string(),
    request_counts: z.record(z.string(), z.number()),
  })
  .transform(
    (batch): RemoteBatch => ({
      id: batch.id,
      state: STATES[batch.processing_status] ?? 'running',
      createdAt: Date.parse(batch.created_at),
      requests: Object.values(batch.request_counts).reduce((sum, count) => sum + count, 0),
    }),
  );

const pageSchema = z.object({ data: z.array(batchSchema), has_more: z.boolean() });

const lineSchema = z.object({
  custom_id: z.string(),
  result: z.object({
    type: z.string(),
    message: z.unknown().optional(),
    error: z.looseObject({ error: z.looseObject({ type: z.string() }).nullish() }).nullish(),
  }),
});

/** The status that each error would have had in real time. */
const STATUSES: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
  overloaded_error: 529,
};

export class MessageBatches implements BatchApi {
  readonly #client: Anthropic;
  readonly #context: ErrorContext;

  constructor(client: Anthropic, context: ErrorContext) {
    this.#client = client;
    this.#context = context;
  }

  create(given: BatchRequest[]): Promise<RemoteBatch> {
    const requests = given.map(({ id, body }) => ({ custom_id: id, params: body }));
    return this.request('post', PATH, batchSchema, { body: { requests } }, BATCH_SECONDS.upload);
  }

  retrieve(id: string): Promise<RemoteBatch> {
    return this.request('get', `${PATH}/${id}`, batchSchema);
  }

  cancel(id: string): Promise<RemoteBatch> {
    return this.request('post', `${PATH}/${id}/cancel`, batchSchema);
  }

  async checkAccess(): Promise<void> {
    await this.request('get', PATH, pageSchema, { query: { limit: 1 } });
  }

  async *list(): AsyncGenerator<RemoteBatch> {
    for (let after: string | undefined, more = true; more; ) {
      const page = await this.request('get', PATH, pageSchema, { query: { limit: 100, after_id: after } });
      yield* page.data;
      after = page.data.at(-1)?.id;
      more = page.has_more && after !== undefined;
    }
  }

  /** Not from `results_url`, which could carry the key to an address that the job did not pin. */
  async *results(id: string, stop?: AbortSignal): AsyncGenerator<BatchResult> {
    const options = { timeout: BATCH_SECONDS.request * 1000, headers: { accept: 'application/binary' } };
    const download = (signal: AbortSignal): Promise<Response> =>
      this.#client.get(`${PATH}/${id}/results`, { ...options, signal }).asResponse();
    try {
      for await (const line of downloadLines(download, stop)) yield this.#parse(line);
    } catch (error) {
      throw this.#explain(error);
    }
  }

  /** Any route that answers in JSON. */
  async request<Shape extends z.ZodType>(
    method: 'get' | 'post',
    path: string,
    shape: Shape,
    parts: { body?: unknown; query?: object } = {},
    seconds = BATCH_SECONDS.request,
  ): Promise<z.infer<Shape>> {
    try {
      const options = { ...parts, signal: AbortSignal.timeout(seconds * 1000), timeout: seconds * 1000 };
      return shape.parse(await this.#client[method](path, options));
    } catch (error) {
      throw this.#explain(error);
    }
  }

  #parse(line: string): BatchResult {
    const { custom_id: id, result } = lineSchema.parse(JSON.parse(line));
    if (result.type === 'succeeded') return { id, reply: toReply(result.message) };
    if (result.type === 'expired' || result.type === 'canceled') return { id, reply: null };
    const status = STATUSES[result.error?.error?.type ?? ''] ?? 500;
    const error = APIError.generate(status, result.error ?? {}, undefined, new Headers());
    return { id, reply: classify(error, this.#context) };
  }

  #explain(error: unknown): ProviderError {
    return new ProviderError(
      classify(error, this.#context),
      error instanceof APIError ? error.status : undefined,
    );
  }
}
