import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { errors, invalid, Rejection } from './errors.js';
import type { SimulatorOptions } from './options.js';
import type { Protocol } from './protocol.js';
import type { Tokens } from './tokens.js';

export const CURRENT_VERSION = '2026-10-21';
const VERSIONS = [CURRENT_VERSION, '2023-06-01'];

/** What the head of a request says about its sender. */
export interface Caller {
  protocol: Protocol;
  method: string;
  /** With its query. */
  path: string;
  headers: IncomingHttpHeaders;
  /** For a token that the simulator issued, the key that it was issued to. */
  key: string;
  version: string;
  betas: string;
}

export function bearerOf(headers: IncomingHttpHeaders): string {
  return /^Bearer\s+(.*)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
}

export function callerOf(
  { method = '', url: path = '', headers }: IncomingMessage,
  protocol: Protocol,
  tokens: Tokens,
): Caller {
  const shown = protocol.keyOf(headers);
  return {
    protocol,
    method,
    path,
    headers,
    key: tokens.find(shown)?.key ?? shown,
    version: String(headers['anthropic-version'] ?? ''),
    betas: String(headers['anthropic-beta'] ?? ''),
  };
}

export function checkKey(key: string, { keys }: SimulatorOptions, isOptional = false): void {
  if (keys ? !keys.includes(key) : key === '' && !isOptional) throw new Rejection(errors.authentication());
}

export function checkVersion(version: string): void {
  if (VERSIONS.includes(version)) return;
  invalid(`anthropic-version: ${version ? `"${version}" is not a valid version` : 'header is required'}`);
}
