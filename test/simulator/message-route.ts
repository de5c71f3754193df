import type { ServerResponse } from 'node:http';
import type { Caller } from './caller.js';
import { type Result, record, runCall } from './run-call.js';
import type { State } from './state.js';
import { type Body, send, sendAndCut, sendFault } from './wire.js';

function deliver(response: ServerResponse, result: Result, stream: boolean): void {
  const headers = stream ? { ...result.headers, 'content-type': 'text/event-stream' } : result.headers;
  if (result.kind === 'rejected') sendFault(response, result.error, headers);
  else if (result.kind === 'fault') sendFault(response, result.fault, headers);
  else if (result.kind === 'answered')
    send(
      response,
      stream ? result.reading.stream(result.message) : result.reading.json(result.message),
      headers,
    );
  else if (stream) {
    const opening = result.reading.brokenStream(result.message, result.error);
    if (result.error) send(response, opening, headers);
    else sendAndCut(response, opening, headers);
  } else {
    const json = result.reading.json(result.message);
    sendAndCut(response, json.slice(0, json.length / 2), headers);
  }
}

export async function serveMessage(
  state: State,
  caller: Caller,
  body: Body,
  response: ServerResponse,
): Promise<void> {
  const call = state.log.open(caller, body.text);
  if (response.destroyed) state.log.end(call);
  response.on('close', () => state.log.end(call));
  const result = await runCall(state, call, caller, body);
  const stream = call.request.stream ?? false;
  // The log is complete before the reply leaves, so a client that has its reply may read it.
  record(state, call, result);
  if (call.outcome !== 'abandoned') deliver(response, result, stream);
}
