import type { IncomingHttpHeaders } from 'node:http';
import { errors, invalid, Rejection } from './errors.js';
import type { SimulatorOptions } from './options.js';

export const CURRENT_VERSION = '2026-10-21';
const VERSIONS = [CURRENT_VERSION, '2023-06-01'];

/** What the headers of a request say about its sender. */
export interface Caller {
  key: string;
  version: string;
  betas: string;
}

export function callerOf(headers: IncomingHttpHeaders): Caller {
  return {
    key: String(headers['x-api-key'] ?? headers.authorization?.replace(/^Bearer\s*/i, '') ?? ''),
    version: String(headers['anthropic-version'] ?? ''),
    betas: String(headers['anthropic-beta'] ?? ''),
  };
}

export function checkCaller({ key, version }: Caller, { keys, compatible }: SimulatorOptions): void {
  if (keys ? !keys.includes(key) : key === '' && !compatible) throw new Rejection(errors.authentication());
  if (compatible || VERSIONS.includes(version)) return;
  invalid(`anthropic-version: ${version ? `"${version}" is not a valid version` : 'header is required'}`);
}
