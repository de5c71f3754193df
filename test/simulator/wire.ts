import { isUtf8 } from 'node:buffer';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { errorBody, errors, type HeaderMap, invalid, Rejection } from './errors.js';
import type { Fault } from './replies.js';

const JSON_TYPE = 'application/json';

/** A body as it arrived. One that is over its limit is drained, not kept. */
export interface Body {
  text: string;
  problem?: 'too large' | 'not UTF-8';
}

/** Never resolves if the client hangs up first. */
export function readBody(request: IncomingMessage, maxBytes: number): Promise<Body> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxBytes) chunks.push(chunk);
    });
    request.on('end', () => {
      if (size > maxBytes) return resolve({ text: '', problem: 'too large' });
      const bytes = Buffer.concat(chunks);
      resolve({ text: bytes.toString(), problem: isUtf8(bytes) ? undefined : 'not UTF-8' });
    });
  });
}

export function checkBody(body: Body): void {
  if (body.problem === 'too large') throw new Rejection(errors.tooLarge());
  if (body.problem === 'not UTF-8') invalid('The request body is not valid UTF-8.');
}

/** Sends a reply in one piece. */
export function send(response: ServerResponse, body: string, headers: HeaderMap = {}, status = 200): void {
  start(response, { 'content-length': String(Buffer.byteLength(body)), ...headers }, status);
  response.end(body);
}

/** Sends the beginning of a 200, and closes the connection once that has left. */
export function sendAndCut(response: ServerResponse, part: string, headers: HeaderMap = {}): void {
  start(response, headers, 200);
  response.flushHeaders();
  response.write(part, () => response.destroy());
}

/** Sends a file of lines, or only `kept` of them and a piece of the next. */
export function sendLines(response: ServerResponse, lines: string[], type: string, kept?: number): void {
  const headers = { 'content-type': type };
  if (kept === undefined) send(response, lines.join(''), headers);
  else sendAndCut(response, lines.slice(0, kept).join('') + (lines[kept]?.slice(0, 20) ?? ''), headers);
}

export function sendFault(response: ServerResponse, fault: Fault, headers: HeaderMap = {}): void {
  switch (fault.kind) {
    case 'error': {
      const body = fault.body ?? JSON.stringify(errorBody(fault, String(response.getHeader('request-id'))));
      send(response, body, { ...headers, 'content-type': JSON_TYPE, ...fault.headers }, fault.status);
      break;
    }
    case 'garbage':
      send(response, fault.body, headers);
      break;
    case 'stall':
      start(response, headers, 200);
      response.flushHeaders();
      break;
    case 'drop':
      response.destroy();
  }
}

function start(response: ServerResponse, headers: HeaderMap, status: number): void {
  response.writeHead(status, { 'content-type': JSON_TYPE, ...headers });
}
