/** HTTPS_PROXY, HTTP_PROXY and NO_PROXY, for every HTTP request that leaves Stint. */
import type { Dispatcher } from 'undici';
import type { EnvVariables } from '../../schema/calls/endpoint.js';
import { usageError } from '../errors.js';
import type { Env } from './settings.js';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

/** Empty if no proxy is set. As in curl, a name in lower case wins. */
export function proxyVariables(env: Env): EnvVariables {
  const read = (name: string): string => (env[name.toLowerCase()] || env[name] || '').trim();
  const [HTTP_PROXY, HTTPS_PROXY] = ['HTTP_PROXY', 'HTTPS_PROXY'].map((name) => proxyUrl(name, read(name)));
  if (!HTTP_PROXY && !HTTPS_PROXY) return {};
  return { HTTP_PROXY: HTTP_PROXY ?? '', HTTPS_PROXY: HTTPS_PROXY ?? '', NO_PROXY: read('NO_PROXY') };
}

function proxyUrl(name: string, typed: string): string {
  const url = typed === '' || typed.includes('://') ? typed : `http://${typed}`;
  if (url === '' || (URL.canParse(url) && /^https?:/i.test(url))) return url;
  throw usageError(
    'bad-setting',
    `${name} is not the URL of an HTTP proxy.`,
    'Write it as http://host:port, or unset it.',
  );
}

/** Undefined if no proxy is set. */
export async function proxyDispatcher(env: Env): Promise<Dispatcher | undefined> {
  const { HTTP_PROXY: httpProxy, HTTPS_PROXY: httpsProxy, NO_PROXY = '' } = proxyVariables(env);
  if (!httpProxy && !httpsProxy) return undefined;
  // A proxy on another machine cannot reach this one's loopback, and must not be sent a local model's records.
  const isLocal = [httpProxy, httpsProxy].every((url) => !url || LOOPBACK.includes(new URL(url).hostname));
  const noProxy = isLocal || NO_PROXY === '*' ? NO_PROXY : [NO_PROXY, ...LOOPBACK].join();
  // Once it is bundled, a CommonJS package that is loaded on demand has only its default export.
  const { EnvHttpProxyAgent } = (await import('undici')).default;
  // Undici 6 warns on stderr that the class is experimental. It is stable in 7.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy, proxyTunnel: false });
  } finally {
    process.emitWarning = emitWarning;
  }
}

let own: Promise<Dispatcher | undefined> | undefined;

/** `fetch`, through the proxy that this process was started with. */
export async function proxiedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  own ??= proxyDispatcher(process.env);
  return fetch(url, { ...init, dispatcher: await own } as RequestInit);
}

/** Temporal's client obeys `https_proxy` even for loopback, which a proxy on another machine cannot reach. */
export function grpcProxyArgs(address = 'localhost'): Record<string, number> {
  return LOOPBACK.includes(address.replace(/:\d+$/, '')) ? { 'grpc.enable_http_proxy': 0 } : {};
}
