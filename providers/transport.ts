/** The `fetch` that SDKs are given. */
import { request } from 'undici';
import { proxyDispatcher } from '../core/environment/proxy.js';
import { codeOf } from '../core/errors.js';
import type { Access } from '../schema/calls/endpoint.js';

export interface Transport {
  fetch: typeof fetch;
  /**
   * For a POST of JSON whose reply is read whole. Node's `fetch` builds web streams for every call, which took a
   * third of a busy worker's time, and it gives up on a reply after five minutes whatever the deadline.
   */
  fetchWhole: typeof fetch;
}

/** Follows no redirect, which would carry the key and the record to an endpoint that the job did not pin. */
export async function transportFor({ proxy }: Access): Promise<Transport> {
  const dispatcher = await proxyDispatcher(proxy);
  return {
    fetch: tellingUnsent((url, init) =>
      fetch(url, { ...init, redirect: 'manual', dispatcher } as RequestInit),
    ),
    fetchWhole: tellingUnsent(async (url, init) => {
      const reply = await request(String(url), {
        method: 'POST',
        headers: Object.fromEntries(init?.headers as Headers),
        body: init?.body as string,
        signal: init?.signal,
        headersTimeout: 0,
        bodyTimeout: 0,
        dispatcher,
      });
      const body = await reply.body.text();
      const headers = Object.entries(reply.headers).map(([name, value]) => [name, String(value)]);
      const head = { status: reply.statusCode, headers };
      return head.status < 300 ? new WholeResponse(body, head) : new Response(body || null, head);
    }),
  };
}

/** Holds its body as text, for the two ways in which the SDK reads a reply that succeeded. */
class WholeResponse extends Response {
  constructor(body: string, init: ResponseInit) {
    super(null, init);
    // Only what begins as JSON can be a message that was cut off, and so billed.
    const json = async (): Promise<unknown> => (/^\s*\{/.test(body) ? JSON.parse(body) : body);
    Object.assign(this, { text: async () => body, json });
  }
}

/** No connection was made, so nothing was sent and nothing can have been billed. */
export class Unsent extends Error {
  readonly code: string;

  // The SDK replaces an error whose message or cause speaks of a timeout with one of its own, which has no cause.
  constructor(code: string) {
    super('No connection could be made.');
    this.code = code;
  }
}

/** Makes `send` fail with `Unsent` if it could not connect. A code alone cannot tell: a route can also go later. */
export function tellingUnsent(send: typeof fetch): typeof fetch {
  return (url, init) =>
    send(url, init).catch((error: unknown) => {
      const code = connectFailure(error);
      throw code === undefined ? error : new Unsent(code);
    });
}

function connectFailure(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  // Each address of a host is tried, and fails on its own.
  if (error instanceof AggregateError) return connectFailure(error.errors[0]);
  const code = codeOf(error);
  const refusal = /^Proxy [\w ]+\((\d+)\)/.exec(error.message);
  if (refusal !== null) return `PROXY_${refusal[1]}`;
  const call = 'syscall' in error ? error.syscall : undefined;
  const isConnecting = code === 'UND_ERR_CONNECT_TIMEOUT' || call === 'connect' || call === 'getaddrinfo';
  return isConnecting ? code : connectFailure(error.cause);
}

/** How long a request about a batch may take, and how long a download may be silent. */
export const BATCH_SECONDS = { request: 60, upload: 600, silence: 120 };

/** The lines of a JSONL download. Throws if it is cut off, falls silent or is stopped. */
export async function* downloadLines(
  download: (signal: AbortSignal) => Promise<Response>,
  stop?: AbortSignal,
): AsyncGenerator<string> {
  const ended = new AbortController();
  const abort = (): void => ended.abort();
  const silence = setTimeout(abort, BATCH_SECONDS.silence * 1000);
  stop?.addEventListener('abort', abort);
  try {
    const { body } = await download(ended.signal);
    let rest = '';
    for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      const lines = (rest + text).split('\n');
      rest = lines.pop() ?? '';
      yield* lines.filter((line) => line.trim() !== '');
      silence.refresh();
    }
    if (rest.trim() !== '') yield rest;
  } finally {
    clearTimeout(silence);
    stop?.removeEventListener('abort', abort);
    abort();
  }
}
