import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { connect, createSecureServer, type IncomingHttpHeaders } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { TLSSocket } from 'node:tls';

/** A new authority, and a certificate from it for `localhost` that a server or a client can show. */
export function makeCertificates(folder: string) {
  mkdirSync(folder, { recursive: true });
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2';
  const openssl = (args: string) =>
    execFileSync('openssl', `${request} ${args}`.split(' '), { cwd: folder, stdio: 'pipe' });
  openssl('-subj /CN=authority -keyout ca.key -out ca.pem');
  openssl(
    '-subj /CN=localhost -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key ' +
      '-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE',
  );
  chmodSync(join(folder, 'key.pem'), 0o600);
  return { ca: join(folder, 'ca.pem'), cert: join(folder, 'cert.pem'), key: join(folder, 'key.pem') };
}

export type Certificates = ReturnType<typeof makeCertificates>;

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
