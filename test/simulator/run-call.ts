import type { Message } from '@anthropic-ai/sdk/resources/messages';
import type { Caller } from './caller.js';
import { composeMessage } from './compose.js';
import { type ErrorReply, errors, type HeaderMap, invalid, Rejection } from './errors.js';
import { admitCaller } from './gateway.js';
import type { Allowance } from './limits.js';
import type { Call } from './log.js';
import { type Reading, worded } from './protocol.js';
import type { Fault, MessageReply, Reply } from './replies.js';
import { lastUserText, type MessagesRequest } from './request.js';
import type { State } from './state.js';
import { type Body, checkBody } from './wire.js';

/** What the model made of a call, before any of it is sent. */
export type Result = { headers?: HeaderMap } & (
  | { kind: 'answered'; message: Message; reading: Reading }
  | { kind: 'broken'; message: Message; reading: Reading; error?: ErrorReply }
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
function readRequest(state: State, call: Call, caller: Caller, body: Body): Reading {
  try {
    checkBody(body);
    const reading = caller.protocol.read(body.text, caller);
    call.request = reading.request;
    call.text = lastUserText(call.request);
    if (call.batch) checkBatchable(call.request);
    return reading;
  } finally {
    if (!call.batch) admitCaller(state, caller, body.text);
  }
}

function allowanceFor(state: State, call: Call, { protocol }: Caller): Allowance | undefined {
  const { limits, compatible } = state.options;
  if (!limits || compatible || call.batch) return undefined;
  const enforced = protocol.limits?.(limits) ?? limits;
  return state.limiter.allowance(call.key, call.request.model, enforced, state.now());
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
  const { protocol } = caller;
  const headersOf = (allowance?: Allowance) => allowance && protocol.rateHeaders?.(allowance);
  const reading = readRequest(state, call, caller, body);
  const accepted = reading.accept(state.options);
  const cacheUse = state.cache.lookUp(accepted, call.key, call.arrivedAt);
  const onArrival = allowanceFor(state, call, caller);
  const refusal =
    onArrival &&
    (reading.admit
      ? reading.admit(onArrival, accepted)
      : onArrival.admit(accepted.prompt.tokens - cacheUse.read));
  if (refusal) return { kind: 'rejected', error: refusal, headers: headersOf(onArrival) };

  const reply = await awaitReply(state, call);
  const allowance = allowanceFor(state, call, caller);
  if (reply.kind !== 'message' && reply.kind !== 'broken')
    return { kind: 'fault', fault: reply, headers: headersOf(allowance) };
  if (reply.kind === 'broken' && reply.error && !call.request.stream) {
    const fault = protocol.lateError?.(reply.error) ?? reply.error;
    return { kind: 'fault', fault, headers: headersOf(allowance) };
  }

  const message = composeMessage(call, accepted, reply.kind === 'message' ? reply : DEFAULT_REPLY, cacheUse);
  state.cache.commit(cacheUse);
  state.log.bill(call, message);
  allowance?.spend('output-tokens', message.usage.output_tokens);
  const headers = headersOf(allowance);
  return reply.kind === 'broken'
    ? { kind: 'broken', message, reading, error: reply.error, headers }
    : { kind: 'answered', message, reading, headers };
}

function failureOf(state: State, error: unknown): Result {
  if (error instanceof Rejection) return { kind: 'rejected', error: error.reply };
  state.exceptions.push(error);
  return { kind: 'fault', fault: errors.server({ message: `Simulator: ${error}` }) };
}

/** Validates, rate-limits, scripts and bills a call. Never throws. Errors are in the caller's protocol. */
export async function runCall(state: State, call: Call, caller: Caller, body: Body): Promise<Result> {
  const result = await run(state, call, caller, body).catch((error: unknown) => failureOf(state, error));
  if (result.kind === 'fault') result.fault = worded(caller.protocol, result.fault);
  else if (result.kind !== 'answered' && result.error) result.error = worded(caller.protocol, result.error);
  return result;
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
