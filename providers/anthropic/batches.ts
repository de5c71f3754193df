/** The Message Batches routes of one endpoint. */
import type Anthropic from '@anthropic-ai/sdk';
import { APIError } from '@anthropic-ai/sdk';
import { z } from 'zod';
import type { Reply } from '../../schema/calls/reply.js';
import type { Json } from '../../schema/json.js';
import { classify, type ErrorContext } from './classify.js';
import { clientFor, toReply } from './send.js';

const PATH = '/v1/messages/batches';
const SECONDS = { request: 60, upload: 600, silence: 120 };

const batchSchema = z
  .object({
    id: z.string().regex(/^[\w-]+$/),
    processing_status: z.string(),
    created_at: z.string(),
    request_counts: z.record(z.string(), z.number()),
  })
  .transform((batch) => ({
    id: batch.id,
    status: batch.processing_status,
    createdAt: Date.parse(batch.created_at),
    requests: Object.values(batch.request_counts).reduce((sum, count) => sum + count, 0),
  }));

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

export type MessageBatch = z.infer<typeof batchSchema>;

export interface BatchRequest {
  custom_id: string;
  params: Json;
}

/** The reply is null for a request that expired or was cancelled, and so was neither tried nor billed. */
interface BatchResult {
  customId: string;
  reply: Reply | null;
}

/** Anything that the endpoint did other than what was asked. */
export class ProviderError extends Error {
  readonly reply: Reply;
  readonly status: number | undefined;

  constructor(reply: Reply, status?: number) {
    super('message' in reply ? reply.message : 'reason' in reply ? reply.reason.message : reply.kind);
    this.reply = reply;
    this.status = status;
  }

  /** There is no such route, or no such Message Batch. */
  get isAbsent(): boolean {
    return [404, 405, 501].includes(this.status ?? 0);
  }

  /** The request certainly had no effect. A gateway's 5xx may hide one that went through. */
  get wasRefused(): boolean {
    if (this.status === undefined) return this.reply.kind === 'busy';
    return (this.status < 500 && this.status !== 408) || this.status === 501 || this.status === 529;
  }
}

export class Provider {
  readonly #client: Anthropic;
  readonly #context: ErrorContext;

  constructor(endpoint: string, key: string | null, model: string) {
    const { client, redact } = clientFor(endpoint, key);
    this.#client = client;
    this.#context = { endpoint, model, redact };
  }

  create(requests: BatchRequest[]): Promise<MessageBatch> {
    return this.request('post', PATH, batchSchema, { body: { requests } }, SECONDS.upload);
  }

  retrieve(id: string): Promise<MessageBatch> {
    return this.request('get', `${PATH}/${id}`, batchSchema);
  }

  cancel(id: string): Promise<MessageBatch> {
    return this.request('post', `${PATH}/${id}/cancel`, batchSchema);
  }

  /** Throws unless the routes are there and accept the key. */
  async checkAccess(): Promise<void> {
    await this.request('get', PATH, pageSchema, { query: { limit: 1 } });
  }

  /** The workspace's Message Batches, newest first. */
  async *list(): AsyncGenerator<MessageBatch> {
    for (let after: string | undefined, more = true; more; ) {
      const page = await this.request('get', PATH, pageSchema, { query: { limit: 100, after_id: after } });
      yield* page.data;
      after = page.data.at(-1)?.id;
      more = page.has_more && after !== undefined;
    }
  }

  /** Not from `results_url`, which could carry the key to an address that the job did not pin. */
  async *results(id: string, stop?: AbortSignal): AsyncGenerator<BatchResult> {
    const download = new AbortController();
    const abort = (): void => download.abort();
    const silence = setTimeout(abort, SECONDS.silence * 1000);
    stop?.addEventListener('abort', abort);
    try {
      const options = {
        ...pinned(download.signal, SECONDS.request),
        headers: { accept: 'application/binary' },
      };
      const { body } = await this.#client.get(`${PATH}/${id}/results`, options).asResponse();
      let rest = '';
      for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
        const lines = (rest + text).split('\n');
        rest = lines.pop() ?? '';
        for (const line of lines) if (line.trim() !== '') yield this.#parse(line);
        silence.refresh();
      }
      if (rest.trim() !== '') yield this.#parse(rest);
    } catch (error) {
      throw this.#explain(error);
    } finally {
      clearTimeout(silence);
      stop?.removeEventListener('abort', abort);
      abort();
    }
  }

  /** Any route that answers in JSON. */
  async request<Shape extends z.ZodType>(
    method: 'get' | 'post',
    path: string,
    shape: Shape,
    parts: { body?: unknown; query?: object } = {},
    seconds = SECONDS.request,
  ): Promise<z.infer<Shape>> {
    try {
      const options = { ...parts, ...pinned(AbortSignal.timeout(seconds * 1000), seconds) };
      return shape.parse(await this.#client[method](path, options));
    } catch (error) {
      throw this.#explain(error);
    }
  }

  #parse(line: string): BatchResult {
    const { custom_id: customId, result } = lineSchema.parse(JSON.parse(line));
    if (result.type === 'succeeded') return { customId, reply: toReply(result.message) };
    if (result.type === 'expired' || result.type === 'canceled') return { customId, reply: null };
    const status = STATUSES[result.error?.error?.type ?? ''] ?? 500;
    const error = APIError.generate(status, result.error ?? {}, undefined, new Headers());
    return { customId, reply: classify(error, this.#context) };
  }

  #explain(error: unknown): ProviderError {
    return new ProviderError(
      classify(error, this.#context),
      error instanceof APIError ? error.status : undefined,
    );
  }
}

function pinned(signal: AbortSignal, seconds: number): Anthropic.RequestOptions {
  return { signal, timeout: seconds * 1000, fetchOptions: { redirect: 'manual' } };
}
