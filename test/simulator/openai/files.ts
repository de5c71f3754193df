import type { FileObject } from 'openai/resources/files';
import { z } from 'zod';
import type { Batch } from '../batches.js';
import { invalid, notFound } from '../errors.js';
import { pageOf } from '../paging.js';
import { type Exchange, worded } from '../protocol.js';
import type { State } from '../state.js';
import { send, sendFault, sendLines } from '../wire.js';
import { parseAs } from './request.js';

const MONTH_SECONDS = 30 * 86_400;

export const expiryShape = z
  .strictObject({ anchor: z.literal('created_at'), seconds: z.coerce.number().min(3600).max(MONTH_SECONDS) })
  .optional();

const uploadShape = z.strictObject({
  file: z.file(),
  purpose: z.enum(['assistants', 'batch', 'fine-tune', 'vision', 'user_data', 'evals']),
  expires_after: expiryShape,
});

export interface StoredFile {
  id: string;
  name: string;
  purpose: string;
  text: string;
  /** Epoch milliseconds. */
  createdAt: number;
  expiresAt: number;
  deleted: boolean;
  /** The batch whose results it holds. */
  batch?: Batch;
}

export function unixTime(ms: number): number {
  return Math.floor(ms / 1000);
}

export class Files {
  readonly all: StoredFile[] = [];
  readonly #now: () => number;

  constructor(now: () => number) {
    this.#now = now;
  }

  add(content: Pick<StoredFile, 'name' | 'purpose' | 'text' | 'batch'>, seconds = MONTH_SECONDS): StoredFile {
    const createdAt = content.batch?.endedAt ?? this.#now();
    const file = {
      id: `file-${this.all.length + 1}`,
      ...content,
      createdAt,
      expiresAt: createdAt + seconds * 1000,
      deleted: false,
    };
    this.all.push(file);
    return file;
  }

  kept(): StoredFile[] {
    return this.all.filter((file) => !file.deleted && this.#now() < file.expiresAt);
  }

  find(id: string): StoredFile {
    return this.kept().find((file) => file.id === id) ?? notFound(`No such File object: ${id}`);
  }
}

function describe(file: StoredFile): FileObject {
  return {
    id: file.id,
    object: 'file',
    bytes: Buffer.byteLength(file.text),
    filename: file.name,
    purpose: file.purpose as FileObject['purpose'],
    status: 'processed',
    created_at: unixTime(file.createdAt),
    expires_at: unixTime(file.expiresAt),
  };
}

async function upload(state: State, { body, caller, response }: Exchange): Promise<void> {
  const headers = { 'content-type': caller.headers['content-type'] ?? '' };
  const form = await new Response(body, { headers })
    .formData()
    .catch(() => invalid('The body is not a multipart form.'));
  const {
    'expires_after[anchor]': anchor,
    'expires_after[seconds]': seconds,
    ...fields
  } = Object.fromEntries(form);
  const expiry = anchor || seconds ? { anchor, seconds } : undefined;
  const { file, purpose, expires_after } = parseAs(uploadShape, { ...fields, expires_after: expiry });
  if (file.size === 0) invalid('The file is empty.', 'file');
  if (purpose === 'batch' && !file.name.endsWith('.jsonl'))
    invalid('Invalid file format for Batch API. Must be .jsonl', 'file');
  const stored = state.files.add(
    { name: file.name, purpose, text: await file.text() },
    expires_after?.seconds,
  );
  const fault = await state.options.fileCreated?.(stored);
  if (fault) sendFault(response, worded(caller.protocol, fault));
  else send(response, JSON.stringify(describe(stored)));
}

function list(files: Files, query: URLSearchParams): object {
  const matching = files.kept().filter((file) => file.purpose === (query.get('purpose') ?? file.purpose));
  if (query.get('order') !== 'asc') matching.reverse();
  const page = pageOf(matching, query, { after: 'after', usual: 10_000, most: 10_000 });
  return { object: 'list', ...page, data: page.data.map(describe) };
}

/** `route` is a method and what it is applied to, such as `GET content`. */
export async function serveFiles(state: State, exchange: Exchange, route: string, id: string): Promise<void> {
  const { files, options } = state;
  const json = (value: object): void => send(exchange.response, JSON.stringify(value));
  switch (route) {
    case 'POST all':
      return upload(state, exchange);
    case 'GET all':
      return json(list(files, exchange.url.searchParams));
    case 'GET one':
      return json(describe(files.find(id)));
    case 'GET content': {
      const { text, batch } = files.find(id);
      if (batch) batch.downloads++;
      const kept = batch && options.cutResultsAfter?.(batch);
      return sendLines(exchange.response, text.split(/(?<=\n)/), 'application/octet-stream', kept);
    }
    case 'DELETE one':
      files.find(id).deleted = true;
      return json({ id, object: 'file', deleted: true });
    default:
      return notFound('Not found');
  }
}
