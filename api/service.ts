/** What the routes share. */
import type { HttpBindings } from '@hono/node-server';
import { type OpenAPIHono, type RouteConfig, z } from '@hono/zod-openapi';
import type { Context } from 'hono';
import type { Logger } from 'pino';
import type { ServerAccess } from '../client/server/access.js';
import type { Session } from '../client/session.js';
import { errorSchema } from '../schema/http/responses.js';

export interface Service extends ServerAccess {
  session: Session;
  token: string;
  /** Bytes. */
  maxUpload: number;
  version: string;
  log: Logger;
  /** Aborted when the server is told to stop. */
  stopping: AbortSignal;
}

export type Env = { Bindings: HttpBindings };
export type App = OpenAPIHono<Env>;
export type Call = Context<Env>;

export const JOB = z.object({ id: z.string().describe("The job's whole id.") });

/** A number in a query. */
export function whole(least: number, most = 2 ** 30): z.ZodType<number> {
  const digits = (text: unknown): unknown =>
    typeof text === 'string' && /^\d+$/.test(text) ? Number(text) : text;
  return z.preprocess(digits, z.int().min(least).max(most));
}

/** A boolean in a query. */
export const yesOrNo = z.preprocess(
  (text) => (text === 'true' || text === 'false' ? text === 'true' : text),
  z.boolean(),
);

interface JsonContent<Schema> {
  description: string;
  content: { 'application/json': { schema: Schema } };
}

export function json<Schema extends z.ZodType>(description: string, schema: Schema): JsonContent<Schema> {
  return { description, content: { 'application/json': { schema } } };
}

const MEANINGS = {
  400: 'The request does not fit this document.',
  401: 'The token is missing or wrong.',
  403: "A path is outside the server's root.",
  404: 'There is no such job, or it has no such part.',
  409: 'The job is of the wrong kind or in the wrong state, or the idempotency key has another use.',
  413: 'The body is too large.',
  415: 'The body is of the wrong type.',
  422: 'The request is well formed, but cannot be carried out.',
  500: 'The server failed.',
  503: 'A service that it needs is away, or the server is stopping.',
  507: "The server's disk is full.",
};

/** The errors of a route under /v1, with those that all of them have. */
export function errors(...statuses: (keyof typeof MEANINGS)[]): RouteConfig['responses'] {
  const all = [...statuses, 400, 401, 500, 503] as const;
  return Object.fromEntries(all.map((status) => [status, json(MEANINGS[status], errorSchema)]));
}
