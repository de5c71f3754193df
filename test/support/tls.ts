import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createSecureServer, type IncomingHttpHeaders } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { TLSSocket } from 'node:tls';
import { generate } from 'selfsigned';

const DNS_NAME = 2;

/** A new authority, and a certificate from it for `localhost` that a server or a client can show. */
export async function makeCertificates(folder: string) {
  const options = { keyType: 'ec', algorithm: 'sha256' } as const;
  const authority = await generate([{ name: 'commonName', value: 'authority' }], {
    ...options,
    extensions: [{ name: 'basicConstraints', cA: true }],
  });
  const issued = await generate([{ name: 'commonName', value: 'localhost' }], {
    ...options,
    ca: { key: authority.private, cert: authority.cert },
    extensions: [{ name: 'subjectAltName', altNames: [{ type: DNS_NAME, value: 'localhost' }] }],
  });
  mkdirSync(folder, { recursive: true });
  function write(name: string, pem: string) {
    // Postgres refuses a key that others can read.
    writeFileSync(join(folder, name), pem, { mode: 0o600 });
    return join(folder, name);
  }
  return {
    ca: write('ca.pem', authority.cert),
    cert: write('cert.pem', issued.cert),
    key: write('key.pem', issued.private),
  };
}

export type Certificates = Awaited<ReturnType<typeof makeCertificates>>;

const GRPC = { permissionDenied: '7', unauthenticated: '16' };

/**
 * Stands before a Temporal server as Temporal Cloud's front does. It speaks only TLS, wants the API key or a
 * client certificate, and keeps the operator service to itself.
 */
export async function startTemporalFront(behind: string, files: Certificates, apiKey: string) {
  const [ca, cert, key] = [files.ca, files.cert, files.key].map((file) => readFileSync(file));
  const server = createSecureServer({ ca, cert, key, requestCert: true, rejectUnauthorized: false });
  const closers = new Set<() => void>();

  server.on('session', (session) => {
    const upstream = connect(`http://${behind}`).on('error', () => session.destroy());
    const close = () => {
      session.destroy();
      upstream.destroy();
    };
    closers.add(close);
    session.on('error', () => {}).on('close', close);
    const isCertified = (session.socket as TLSSocket).authorized;

    session.on('stream', (stream, headers) => {
      stream.on('error', () => {});
      const refuse = (status: string) =>
        stream.respond(
          { 'content-type': 'application/grpc', 'grpc-status': status, 'grpc-message': 'Request refused' },
          { endStream: true },
        );
      if (!isCertified && headers.authorization !== `Bearer ${apiKey}`) return refuse(GRPC.unauthenticated);
      if (headers[':path']?.includes('OperatorService')) return refuse(GRPC.permissionDenied);
      if (upstream.closed || upstream.destroyed) return close();

      let trailers: IncomingHttpHeaders = {};
      const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.destroy());
      call.on('trailers', (received) => {
        trailers = received;
      });
      call.on('response', (response) => {
        if (stream.closed || stream.destroyed) return;
        if ('grpc-status' in response) return stream.respond(response, { endStream: true });
        stream.respond(response, { waitForTrailers: true });
        call.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
      });
      stream.on('close', () => call.destroy()).pipe(call);
    });
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `localhost:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      for (const close of closers) close();
    },
  };
}
