import type { Message } from '@anthropic-ai/sdk/resources/messages';
import { type Caller, checkCaller } from './caller.js';
import { composeMessage } from './compose.js';
import { type ErrorReply, errors, type HeaderMap, invalid, Rejection } from './errors.js';
import type { Allowance } from './limits.js';
import type { Call } from './log.js';
import type { Fault, MessageReply, Reply } from './replies.js';
import { lastUserText, type MessagesRequest, messagesShape, parseBody } from './request.js';
import type { State } from './state.js';
import { accept } from './validate.js';
import { type Body, checkBody } from './wire.js';

/** What the model made of a call, before any of it is sent. */
export type Result = { headers?: HeaderMap } & (
  | { kind: 'answered'; message: Message }
  | { kind: 'broken'; message: Message; error?: ErrorReply }
  | { kind: 'rejected'; error: ErrorReply }
  | { kind: 'fault'; fault: Fault }
);

const DEFAULT_REPLY: MessageReply = { kind: 'message' };

function checkBatchable(request: MessagesRequest): void {
  if (request.stream) invalid('stream: not supported in a message batch');
  if (request.speed) invalid('speed: not supported in a message batch');
  if (request.max_tokens === 0) invalid('max_tokens: must be at least 1 in a message batch');
}

/** Reads the body before judging the caller, so that the log shows what a refused caller asked for. */
function readRequest(state: State, call: Call, caller: Caller, body: Body): void {
  try {
    checkBody(body);
    call.request = parseBody(messagesShape, body.text);
    call.text = lastUserText(call.request);
  } finally {
    if (!call.batch) checkCaller(caller, state.options);
  }
  if (call.batch) checkBatchable(call.request);
}

function allowanceFor(state: State, call: Call): Allowance | undefined {
  const { limits, compatible } = state.options;
  if (!limits || compatible || call.batch) return undefined;
  return state.limiter.allowance(call.key, call.request.model, limits, state.now());
}

async function awaitReply(state: State, call: Call): Promise<Reply> {
  const reply = (await state.options.script?.(call)) ?? DEFAULT_REPLY;
  const { latency = 0 } = state.options;
  if (call.batch) return reply;
  const ms = typeof latency === 'number' ? latency : latency(call);
  if (ms > 0) await state.sleep(ms);
  return reply;
}

async function run(state: State, call: Call, caller: Caller, body: Body): Promise<Result> {
  readRequest(state, call, caller, body);
  const accepted = accept(call.request, caller, state.options);
  const cacheUse = state.cache.lookUp(accepted, call.key, call.arrivedAt);
  const onArrival = allowanceFor(state, call);
  const refusal = onArrival?.admit(accepted.prompt.tokens - cacheUse.read);
  if (refusal) return { kind: 'rejected', error: refusal, headers: onArrival?.headers() };

  const reply = await awaitReply(state, call);
  const allowance = allowanceFor(state, call);
  if (reply.kind !== 'message' && reply.kind !== 'broken')
    return { kind: 'fault', fault: reply, headers: allowance?.headers() };
  if (reply.kind === 'broken' && reply.error && !call.request.stream)
    return { kind: 'fault', fault: reply.error, headers: allowance?.headers() };

  const message = composeMessage(call, accepted, reply.kind === 'message' ? reply : DEFAULT_REPLY, cacheUse);
  state.cache.commit(cacheUse);
  state.log.bill(call, message);
  allowance?.spend('output-tokens', message.usage.output_tokens);
  const headers = allowance?.headers();
  return reply.kind === 'broken'
    ? { kind: 'broken', message, error: reply.error, headers }
    : { kind: 'answered', message, headers };
}

/** Validates, rate-limits, scripts and bills a call. Never throws. */
export async function runCall(state: State, call: Call, caller: Caller, body: Body): Promise<Result> {
  try {
    return await run(state, call, caller, body);
  } catch (error) {
    if (error instanceof Rejection) return { kind: 'rejected', error: error.reply };
    state.exceptions.push(error);
    return { kind: 'fault', fault: errors.server({ message: `Simulator: ${error}` }) };
  }
}

/** Writes the result in the log. A stalled call stays in flight until its client hangs up. */
export function record(state: State, call: Call, result: Result): void {
  if (state.options.keepBodies === false) state.log.forgetBody(call);
  if (call.outcome === 'abandoned') return;
  if (result.kind === 'answered') Object.assign(call, { outcome: 'answered', status: 200 });
  else if (result.kind === 'rejected')
    Object.assign(call, { outcome: 'rejected', status: result.error.status, error: result.error.message });
  else if (result.kind === 'broken')
    Object.assign(call, {
      outcome: result.error ? 'error' : 'dropped',
      status: 200,
      error: result.error?.message,
    });
  else Object.assign(call, faultEntry(result.fault));
  if (call.outcome !== 'stalled' || call.batch) state.log.end(call);
}

function faultEntry(fault: Fault): Partial<Call> {
  if (fault.kind === 'error') return { outcome: 'error', status: fault.status, error: fault.message };
  if (fault.kind === 'drop') return { outcome: 'dropped' };
  return { outcome: fault.kind === 'stall' ? 'stalled' : 'garbage', status: 200 };
}
