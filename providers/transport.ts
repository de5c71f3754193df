/**
 * The SDK's `fetch` for replies that are read whole. Node's own builds web streams for every call, which
 * takes a third of a busy worker's time, and gives up on a reply after five minutes whatever the deadline.
 */
import { request } from 'undici';

/** Holds its body as text, for the two ways in which the SDK reads a reply that succeeded. */
class WholeResponse extends Response {
  constructor(body: string, init: ResponseInit) {
    super(null, init);
    // Only what begins as JSON can be a message that was cut off, and so billed.
    const json = async (): Promise<unknown> => (/^\s*\{/.test(body) ? JSON.parse(body) : body);
    Object.assign(this, { text: async () => body, json });
  }
}

/** Follows no redirect, which would carry the key and the record to an endpoint that the job did not pin. */
export const fetchWhole: typeof fetch = async (url, init) => {
  const reply = await request(String(url), {
    method: 'POST',
    headers: Object.fromEntries(init?.headers as Headers),
    body: init?.body as string,
    signal: init?.signal,
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  const body = await reply.body.text();
  const headers = Object.entries(reply.headers).map(([name, value]) => [name, String(value)]);
  const head = { status: reply.statusCode, headers };
  return head.status < 300 ? new WholeResponse(body, head) : new Response(body || null, head);
};
