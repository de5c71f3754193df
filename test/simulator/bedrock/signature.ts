import { createHash, createHmac } from 'node:crypto';
import type { Caller } from '../caller.js';

/** The secret of every access key. */
export const AWS_SECRET = 'dummy-aws-secret';
const SERVICE = 'bedrock-mantle';
const MAX_SKEW_MS = 300_000;

export const SIGNED =
  /^AWS4-HMAC-SHA256 Credential=(?<key>[^/]+)\/(?<scope>[^,]+), ?SignedHeaders=(?<names>[^,]+), ?Signature=(?<signature>\w+)$/;

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
const hmac = (key: Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();

function encode(text: string): string {
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

function canonicalRequest({ method, path, headers }: Caller, names: string, body: string): string {
  const [pathname = '', query] = path.split('?');
  const pairs = [...new URLSearchParams(query)].map((pair) => pair.map(encode).join('='));
  const lines = names
    .split(';')
    .map((name) => `${name}:${String(headers[name]).trim().replace(/\s+/g, ' ')}\n`);
  const canonicalPath = pathname.split('/').map(encode).join('/');
  return [method, canonicalPath, pairs.sort().join('&'), lines.join(''), names, sha256(body)].join('\n');
}

/** What is wrong with a request's Signature Version 4, if anything. */
export function signatureProblem(caller: Caller, body: string): string | undefined {
  const { scope = '', names = '', signature } = SIGNED.exec(caller.headers.authorization ?? '')?.groups ?? {};
  const stamp = String(caller.headers['x-amz-date']);
  const signedAt = Date.parse(stamp.replace(/^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)/, '$1-$2-$3:$4:'));
  if (!(Math.abs(Date.now() - signedAt) <= MAX_SKEW_MS)) return `Signature expired: ${stamp}`;
  if (!scope.endsWith(`/${SERVICE}/aws4_request`))
    return `Credential should be scoped to the service '${SERVICE}'.`;
  if (!names.split(';').includes('host')) return "'Host' must be a signed header.";
  const key = scope.split('/').reduce<Buffer>(hmac, Buffer.from(`AWS4${AWS_SECRET}`));
  const signed = ['AWS4-HMAC-SHA256', stamp, scope, sha256(canonicalRequest(caller, names, body))].join('\n');
  return hmac(key, signed).toString('hex') === signature
    ? undefined
    : 'The request signature we calculated does not match the signature you provided.';
}
