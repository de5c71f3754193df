import { bearerOf, type Caller } from './caller.js';
import { type ErrorReply, errors, type HeaderMap, invalid, notFound, Rejection } from './errors.js';
import type { State } from './state.js';

export interface Gateway {
  /** Must arrive as `Authorization: Bearer`, or the reply is a plain-text 401. */
  token?: string;
  /** Must arrive with these values, or the reply is a 403 in HTML. */
  headers?: HeaderMap;
  /** Anthropic's keys belong to no workspace, so `anthropic-workspace-id` must name this one. */
  workspace?: string;
  /** The reply to everything, such as `errors.page(502, '<h1>Bad Gateway</h1>')`. */
  error?: ErrorReply;
}

function checkWorkspace(sent: unknown, workspace: string): void {
  if (sent === undefined)
    invalid('anthropic-workspace-id is required when authenticating with an identity-linked API key.');
  if (sent === workspace) return;
  if (!/^wrkspc_\w+$/.test(String(sent)))
    invalid('anthropic-workspace-id header must be a valid workspace ID.');
  notFound(`workspace: ${sent}`);
}

/** The gateway's checks, and then the API's own. */
export function admitCaller(state: State, caller: Caller, body: string): void {
  const { token, headers = {}, workspace, error } = state.options.gateway ?? {};
  if (error) throw new Rejection(error);
  if (token !== undefined && bearerOf(caller.headers) !== token)
    throw new Rejection(errors.page(401, 'The gateway wants a bearer token.'));
  for (const [name, value] of Object.entries(headers))
    if (caller.headers[name.toLowerCase()] !== value)
      throw new Rejection(
        errors.page(403, `<html><body><h1>Forbidden</h1><p>No valid ${name}.</p></body></html>`),
      );
  caller.protocol.authenticate(state, caller, body);
  if (workspace !== undefined && caller.protocol.name === 'anthropic')
    checkWorkspace(caller.headers['anthropic-workspace-id'], workspace);
}
