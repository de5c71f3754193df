import { codeOf } from '../core/errors.js';

/** No connection was made, so nothing was sent and nothing can have been billed. */
export class Unsent extends Error {
  readonly code: string;

  // The SDK replaces an error whose message or cause speaks of a timeout with one of its own, which has no cause.
  constructor(code: string) {
    super('No connection could be made.');
    this.code = code;
  }
}

/** Makes `send` fail with `Unsent` if it could not connect. A code alone cannot tell: a route can also go later. */
export function tellingUnsent(send: typeof fetch): typeof fetch {
  return (url, init) =>
    send(url, init).catch((error: unknown) => {
      const code = connectFailure(error);
      throw code === undefined ? error : new Unsent(code);
    });
}

function connectFailure(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  // Each address of a host is tried, and fails on its own.
  if (error instanceof AggregateError) return connectFailure(error.errors[0]);
  const code = codeOf(error);
  const call = 'syscall' in error ? error.syscall : undefined;
  const isConnecting = code === 'UND_ERR_CONNECT_TIMEOUT' || call === 'connect' || call === 'getaddrinfo';
  return isConnecting ? code : connectFailure(error.cause);
}
