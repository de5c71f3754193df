import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import type { Message } from '@anthropic-ai/sdk/resources/messages';
import type { Batches } from './batches.js';
import type { Caller } from './caller.js';
import type { ErrorReply, HeaderMap } from './errors.js';
import type { Allowance, Limits } from './limits.js';
import type { SimulatorOptions } from './options.js';
import type { Fault } from './replies.js';
import type { MessagesRequest } from './request.js';
import type { State } from './state.js';
import type { Accepted } from './validate.js';

/** A request that is not a call for a message. */
export interface Exchange {
  method: string;
  url: URL;
  caller: Caller;
  body: string;
  response: ServerResponse;
}

/** One call in the form of the Messages API, which scripts and the log see, and the way back from that form. */
export interface Reading {
  request: MessagesRequest;
  /** Throws a `Rejection` if the API would not run it. */
  accept(options: SimulatorOptions): Accepted;
  /** Default: takes the prompt's uncached tokens. */
  admit?(allowance: Allowance, accepted: Accepted): ErrorReply | undefined;
  json(message: Message): string;
  stream(message: Message): string;
  /** As far as the first piece of the answer, and then the error if there is one. */
  brokenStream(message: Message, error?: ErrorReply): string;
}

/** All that differs between the APIs. */
export interface Protocol {
  name: 'anthropic' | 'openai' | 'bedrock' | 'vertex';
  requestIdHeader: string;
  /** Whether a POST to this path asks for a message. */
  isCall(path: string): boolean;
  keyOf(headers: IncomingHttpHeaders): string;
  authenticate(state: State, caller: Caller, body: string): void;
  read(body: string, caller: Caller): Reading;
  /** Every other route. */
  serve(state: State, batches: Batches, exchange: Exchange): Promise<void> | void;
  /** The equivalent of one of Anthropic's errors. */
  error(error: ErrorReply): ErrorReply;
  /** The same, for an unstreamed call that fails after the model has begun. */
  lateError?(error: ErrorReply): ErrorReply;
  /** Which of the limits it enforces. Default: all. */
  limits?(limits: Limits): Limits;
  rateHeaders?(allowance: Allowance): HeaderMap;
}

/** A fault as the protocol sends it. An error that has a body is already worded. */
export function worded<Kind extends Fault>(protocol: Protocol, fault: Kind): Kind | ErrorReply {
  return fault.kind === 'error' && fault.body === undefined ? protocol.error(fault) : fault;
}
