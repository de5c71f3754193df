/** OpenAI's Batch API, in which requests and results are files. Stint's shipments are far below its size limits. */
import type OpenAI from 'openai';
import { APIError } from 'openai';
import { z } from 'zod';
import type { JsonSchema } from '../../schema/batch/brief.js';
import { classifyResponse, type ErrorContext, ProviderError } from '../errors.js';
import type { BatchApi, BatchRequest, BatchResult, RemoteBatch } from '../provider.js';
import { BATCH_SECONDS, downloadLines } from '../transport.js';
import { toReply } from './decode.js';
import { classify, classifyError } from './errors.js';
import { schemaWithAddedNulls } from './json-schema.js';

const ROUTE = '/v1/chat/completions';
/** Files are deleted once they are collected. This is for those that a crash or a deleted job leaves behind. */
const EXPIRY = { anchor: 'created_at', seconds: 30 * 24 * 3600 } as const;
const ENDED = ['completed', 'failed', 'expired', 'cancelled'];

const batchSchema = z.object({
  id: z.string(),
  status: z.string(),
  created_at: z.number(),
  input_file_id: z.string(),
  output_file_id: z.string().nullish(),
  error_file_id: z.string().nullish(),
  metadata: z.record(z.string(), z.unknown()).nullish(),
  request_counts: z.object({ total: z.number(), completed: z.number() }).catch({ total: 0, completed: 0 }),
  errors: z
    .object({ data: z.array(z.object({ code: z.string().nullish(), message: z.string() })) })
    .nullish()
    .catch(null),
});
type Batch = z.infer<typeof batchSchema>;

const pageSchema = z.object({ data: z.array(batchSchema), has_more: z.boolean() });

const lineSchema = z.object({
  custom_id: z.string(),
  response: z.object({ status_code: z.number(), body: z.looseObject({}).catch({}) }).nullish(),
  error: z.looseObject({ code: z.unknown().optional() }).nullish(),
});

function within(seconds = BATCH_SECONDS.request): OpenAI.RequestOptions {
  return { signal: AbortSignal.timeout(seconds * 1000), timeout: seconds * 1000 };
}

export class ChatBatches implements BatchApi {
  readonly #client: OpenAI;
  readonly #context: ErrorContext;

  constructor(client: OpenAI, context: ErrorContext) {
    this.#client = client;
    this.#context = context;
  }

  async checkAccess(): Promise<void> {
    await this.#read(pageSchema, this.#client.batches.list({ limit: 1 }, within()));
  }

  async create(requests: BatchRequest[], nonce: string): Promise<RemoteBatch> {
    const lines = requests.map(
      ({ id, body }) => `${JSON.stringify({ custom_id: id, method: 'POST', url: ROUTE, body })}\n`,
    );
    const upload = {
      file: new File(lines, `${nonce}.jsonl`),
      purpose: 'batch',
      expires_after: EXPIRY,
    } as const;
    const uploading = this.#client.files.create(upload, within(BATCH_SECONDS.upload));
    const file = await this.#read(z.object({ id: z.string() }), uploading).catch((error: ProviderError) => {
      throw new ProviderError(error.reply, error.status, { hadNoEffect: true });
    });
    const hasAddedNulls = requests.some(({ body }) => schemaWithAddedNulls(body));
    const metadata = { stint_nonce: nonce, stint_added_nulls: String(hasAddedNulls) };
    const creating = this.#client.batches.create(
      {
        input_file_id: file.id,
        endpoint: ROUTE,
        completion_window: '24h',
        metadata,
        output_expires_after: EXPIRY,
      },
      within(),
    );
    const batch = await this.#read(batchSchema, creating).catch(async (error: ProviderError) => {
      if (error.wasRefused) await this.#delete([file.id]);
      throw error;
    });
    return this.#describe(batch);
  }

  async retrieve(id: string): Promise<RemoteBatch> {
    return this.#describe(await this.#get(id));
  }

  cancel(id: string): Promise<unknown> {
    return this.#read(z.unknown(), this.#client.batches.cancel(id, within()));
  }

  async *list(): AsyncGenerator<RemoteBatch> {
    for (let after: string | undefined, more = true; more; ) {
      const page = await this.#read(pageSchema, this.#client.batches.list({ limit: 100, after }, within()));
      yield* page.data.map((batch) => this.#describe(batch));
      after = page.data.at(-1)?.id;
      more = page.has_more && after !== undefined;
    }
  }

  async *results(id: string, stop?: AbortSignal): AsyncGenerator<BatchResult> {
    const batch = await this.#get(id);
    const linesOf = (file: string): AsyncGenerator<string> =>
      downloadLines((signal) => this.#client.files.content(file, { ...within(), signal }), stop);
    try {
      // Only a request's schema shows which nulls in its answer stand for optional fields.
      const schemas = new Map<string, JsonSchema | undefined>();
      if (batch.output_file_id && batch.metadata?.stint_added_nulls === 'true')
        for await (const line of linesOf(batch.input_file_id)) {
          const request = JSON.parse(line);
          schemas.set(request.custom_id, schemaWithAddedNulls(request.body));
        }
      for (const file of [batch.output_file_id, batch.error_file_id])
        if (file) for await (const line of linesOf(file)) yield this.#parse(line, schemas);
    } catch (error) {
      throw this.#explain(error);
    }
  }

  async discard(id: string): Promise<void> {
    const batch = await this.#get(id).catch(() => undefined);
    await this.#delete([batch?.input_file_id, batch?.output_file_id, batch?.error_file_id]);
  }

  /** A file that cannot be deleted now expires later. */
  async #delete(files: (string | null | undefined)[]): Promise<void> {
    await Promise.allSettled(files.map((file) => file && this.#client.files.delete(file, within())));
  }

  #get(id: string): Promise<Batch> {
    return this.#read(batchSchema, this.#client.batches.retrieve(id, within()));
  }

  #describe({ id, status, created_at, request_counts: counts, metadata, errors }: Batch): RemoteBatch {
    const [problem] = errors?.data ?? [];
    const rejection = classifyResponse({ status: 400, said: problem?.message ?? '' }, this.#context);
    const failure = {
      said: new ProviderError(rejection).message,
      isQueueFull: problem?.code === 'token_limit_exceeded',
    };
    return {
      id,
      state: ENDED.includes(status) ? 'ended' : status === 'cancelling' ? status : 'running',
      createdAt: created_at * 1000,
      requests: counts.total,
      nonce: String(metadata?.stint_nonce ?? ''),
      leastResults: status === 'completed' ? undefined : counts.completed,
      failure: status === 'failed' ? failure : undefined,
    };
  }

  #parse(line: string, schemas: Map<string, JsonSchema | undefined>): BatchResult {
    const { custom_id: id, response, error } = lineSchema.parse(JSON.parse(line));
    if (response?.status_code === 200) return { id, reply: toReply(response.body, schemas.get(id)) };
    if (error?.code === 'batch_expired' || error?.code === 'batch_cancelled') return { id, reply: null };
    const status = response?.status_code ?? 500;
    return { id, reply: classifyError(response?.body.error ?? error ?? '', { status }, this.#context) };
  }

  /** Reads the raw body, since the SDK turns any 200 into an empty page of a list. */
  async #read<Shape extends z.ZodType>(
    shape: Shape,
    call: { asResponse(): Promise<Response> },
  ): Promise<z.infer<Shape>> {
    try {
      return shape.parse(await (await call.asResponse()).json());
    } catch (error) {
      throw this.#explain(error);
    }
  }

  #explain(error: unknown): ProviderError {
    return new ProviderError(
      classify(error, this.#context),
      error instanceof APIError ? error.status : undefined,
    );
  }
}
