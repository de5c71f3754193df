import type { Readable } from 'node:stream';
import type { z } from 'zod';
import { parseExact } from '../client/inspect.js';
import { messageOf } from '../core/errors.js';
import { badRequest, invalid, wrongMediaType } from './errors.js';
import { LIMITS, tooLarge } from './limits.js';
import type { Call } from './service.js';

function jsonTooLarge(): Error {
  return tooLarge('The JSON', LIMITS.json, 'Upload the records as a file.');
}

export function mediaTypeOf(c: Call): string {
  return (c.req.header('content-type') ?? '').replace(/;.*/s, '').trim().toLowerCase();
}

/** A request with no body counts as `{}`, whatever type it claims. */
export async function jsonBody(c: Call, types = 'application/json'): Promise<unknown> {
  const text = await textOf(c.env.incoming);
  if (text === '') return {};
  if (mediaTypeOf(c) !== 'application/json') throw wrongMediaType(types);
  return parseJson(text, 'The body');
}

export async function bodyOf<T>(c: Call, schema: z.ZodType<T>): Promise<T> {
  return checked(schema, await jsonBody(c), 'the body');
}

export function checked<T>(schema: z.ZodType<T>, value: unknown, whole: string): T {
  const { data, error } = schema.safeParse(value);
  if (error !== undefined) throw invalid(error, whole);
  return data;
}

/** The stream is left open after a refusal, since destroying a request's would take the reply with it. */
export async function textOf(stream: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
      bytes += chunk.length;
      if (bytes > LIMITS.json) break;
      chunks.push(chunk);
    }
  } catch {
    throw badRequest('The body was cut short.', 'Send it again.');
  }
  if (bytes > LIMITS.json) throw jsonTooLarge();
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw badRequest('The JSON is not UTF-8.', 'Send files as multipart/form-data, and JSON as UTF-8.');
  }
}

export function parseJson(text: string, what: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw badRequest(`${what} is not JSON: ${messageOf(error)}`);
  }
  if (isDeeper(value, LIMITS.nesting))
    throw badRequest(`${what} is nested over ${LIMITS.nesting} levels deep.`);
  // As in a file, an id that a double would round is kept as it was typed.
  if (!('records' in Object(value))) return value;
  return { ...Object(value), records: Object(parseExact(text)).records };
}

function isDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeper(inner, levels - 1));
}
