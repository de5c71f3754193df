import type { IncomingHttpHeaders } from 'node:http';
import type { Message, StopReason, Usage } from '@anthropic-ai/sdk/resources/messages';
import type { Caller } from './caller.js';
import { digest } from './digest.js';
import type { Protocol } from './protocol.js';
import type { MessagesRequest } from './request.js';
import { Waiters } from './waiters.js';

export type Outcome =
  | 'open'
  | 'answered'
  /** The simulator's own 4xx: a bad key, an invalid request or a rate limit. */
  | 'rejected'
  /** A scripted error, whether as the HTTP status or in mid-stream. */
  | 'error'
  | 'dropped'
  | 'stalled'
  | 'garbage'
  /** The client hung up before any reply. */
  | 'abandoned';

/** One request for a message, sent directly or in a batch. */
export interface Call {
  /** Order of arrival, from 1. */
  sequence: number;
  /** How many calls have had this exact body, rejected ones and this one included. */
  attempt: number;
  /** Epoch milliseconds. */
  arrivedAt: number;
  endedAt?: number;
  key: string;
  protocol: Protocol['name'];
  /** The path with its query, the headers and the body, as sent. A batch's entry has the first two of its batch. */
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  /** In the form of the Messages API, whatever the protocol. Has no model and no messages when the body is not shaped like a request. */
  request: MessagesRequest;
  /** All the text of the last user message, tool results included, joined by newlines. */
  text: string;
  /** Set when the call came in a batch. */
  batch?: { id: string; customId: string };
  outcome: Outcome;
  /** Absent when no headers were sent. */
  status?: number;
  /** The message of the error that was returned. */
  error?: string;
  stopReason?: StopReason;
  /** What was billed. A call that the client abandons is still billed, once its latency has passed. */
  usage?: Usage;
  /** What the model said, whether or not it arrived. */
  content?: Message['content'];
}

const NO_REQUEST: MessagesRequest = { model: '', max_tokens: 0, messages: [] };

export class CallLog {
  readonly calls: Call[] = [];
  inFlight = 0;
  peakInFlight = 0;
  readonly #attempts = new Map<string, number>();
  readonly #waiters = new Waiters();
  readonly #now: () => number;

  constructor(now: () => number) {
    this.#now = now;
  }

  get distinctBodies(): number {
    return this.#attempts.size;
  }

  open({ key, protocol, path, headers }: Caller, body: string, batch?: Call['batch']): Call {
    const hash = digest(body);
    const attempt = (this.#attempts.get(hash) ?? 0) + 1;
    this.#attempts.set(hash, attempt);
    const call: Call = {
      sequence: this.calls.length + 1,
      attempt,
      arrivedAt: this.#now(),
      key,
      protocol: protocol.name,
      path,
      headers,
      body,
      request: NO_REQUEST,
      text: '',
      batch,
      outcome: 'open',
    };
    this.calls.push(call);
    if (!batch) this.peakInFlight = Math.max(this.peakInFlight, ++this.inFlight);
    this.#waiters.reached(this.calls.length);
    return call;
  }

  bill(call: Call, message: Message): void {
    call.usage = message.usage;
    call.content = message.content;
    call.stopReason = message.stop_reason ?? undefined;
  }

  /** Safe to repeat: a call ends once. */
  end(call: Call): void {
    if (call.endedAt !== undefined) return;
    call.endedAt = this.#now();
    if (call.outcome === 'open') call.outcome = 'abandoned';
    if (!call.batch) this.inFlight--;
  }

  forgetBody(call: Call): void {
    call.body = '';
    call.headers = {};
    call.text = '';
    call.request = NO_REQUEST;
    call.content = undefined;
  }

  waitFor(count: number): Promise<void> {
    return this.#waiters.until(count, this.calls.length);
  }

  clear(): void {
    this.calls.length = 0;
    this.#attempts.clear();
    this.peakInFlight = this.inFlight;
  }
}
