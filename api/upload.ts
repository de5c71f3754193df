/** A multipart body, streamed to disk. Nothing is handed on until its closing boundary has arrived. */
import { createHash } from 'node:crypto';
import { createWriteStream, rmSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { finished, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Busboy, type BusboyHeaders, type BusboyInstance } from '@fastify/busboy';
import type { Upload } from '../client/server/intake.js';
import { codeOf, messageOf, serviceError } from '../core/errors.js';
import { badRequest } from './errors.js';
import { textOf } from './json.js';
import { LIMITS, tooLarge } from './limits.js';

const UPLOADS_FOLDER = '.uploads';
const ABANDONED_AFTER = 24 * 3_600_000;
const FORM =
  'Send each input as a part named "file", with its file name, and any settings as one named "job".';

/** The process exits without waiting for a submission that is cut off, whose files would then stay. */
const lent = new Set<string>();
process.once('exit', () => {
  for (const folder of lent) rmSync(folder, { recursive: true, force: true });
});

interface Form {
  job: string | undefined;
  uploads: Upload[];
}

/** Lends `use` the form. Its files are removed afterwards, whatever happens. */
export async function withForm<T>(
  request: IncomingMessage,
  { out, maxUpload }: { out: string; maxUpload: number },
  use: (form: Form) => Promise<T>,
): Promise<T> {
  if (Number(request.headers['content-length']) > maxUpload) throw uploadTooLarge(maxUpload);
  await mkdir(join(out, UPLOADS_FOLDER), { recursive: true });
  const folder = await mkdtemp(join(out, UPLOADS_FOLDER, 'upload-'));
  lent.add(folder);
  try {
    return await use(await receive(request, folder, maxUpload));
  } catch (error) {
    if (codeOf(error) !== 'ENOSPC') throw error;
    throw serviceError('disk-full', "The server's disk is full.", 'The operator must make room.', error);
  } finally {
    await rm(folder, { recursive: true, force: true });
    lent.delete(folder);
  }
}

/** Removes what a killed server left. Newer uploads may be those of another server on the same folder. */
export async function sweepUploads(out: string): Promise<void> {
  for (const name of await readdir(join(out, UPLOADS_FOLDER)).catch(() => [])) {
    const folder = join(out, UPLOADS_FOLDER, name);
    const { mtimeMs } = await stat(folder).catch(() => ({ mtimeMs: Date.now() }));
    if (Date.now() - mtimeMs > ABANDONED_AFTER) await rm(folder, { recursive: true, force: true });
  }
}

function uploadTooLarge(maxUpload: number): Error {
  return tooLarge('The upload', maxUpload, 'Compress or split it, or have the operator raise --max-upload.');
}

function malformed(error: unknown): Error {
  return badRequest(`The upload is cut short or malformed: ${messageOf(error)}`, FORM);
}

function parserFor({ headers }: IncomingMessage): BusboyInstance {
  try {
    // Every part is taken as a stream, so that none is held in memory unchecked.
    return new Busboy({ headers: headers as BusboyHeaders, isPartAFile: () => true });
  } catch (error) {
    throw malformed(error);
  }
}

async function receive(request: IncomingMessage, folder: string, maxUpload: number): Promise<Form> {
  const parser = parserFor(request);
  const parts: Readable[] = [];
  const saves: Promise<Upload>[] = [];
  let job: Promise<string> | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      parser.on('file', (field, part, name: string | undefined) => {
        parts.push(part.on('error', (error) => reject(malformed(error))));
        if (field === 'job' && job === undefined) {
          job = textOf(part);
          job.catch(reject);
        } else if (field !== 'file' || !name) {
          reject(
            badRequest(`The part ${JSON.stringify(field)} is unknown, repeated or has no file name.`, FORM),
          );
        } else if (saves.length === LIMITS.files) {
          reject(badRequest(`The upload has over ${LIMITS.files} files.`, 'Send them as a zip.'));
        } else {
          const saving = save(part, name, join(folder, String(saves.length + 1)));
          saves.push(saving);
          saving.catch(reject);
        }
      });
      parser.on('finish', resolve).on('error', (error) => reject(malformed(error)));
      finished(request, (error) => error && reject(malformed(error)));
      let bytes = 0;
      request.on('data', (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > maxUpload) reject(uploadTooLarge(maxUpload));
      });
      request.pipe(parser);
    });
    if (saves.length === 0) throw badRequest('The upload has no file.', FORM);
    return { job: await job, uploads: await Promise.all(saves) };
  } catch (error) {
    request.unpipe(parser);
    parser.removeAllListeners('file');
    for (const part of parts) part.destroy();
    // No file may be made after its folder has been removed.
    await Promise.allSettled(saves);
    throw error;
  }
}

/** Each file has a folder of its own, so that it can keep its name, which becomes its records' source. */
async function save(part: Readable, given: string, folder: string): Promise<Upload> {
  const name = given.replace(/[\p{Cc}/\\]/gu, '_').toWellFormed();
  if (/^\.*$/.test(name) || Buffer.byteLength(name) > 200)
    throw badRequest(`${JSON.stringify(name)} cannot be a file name.`, 'Give a name of at most 200 bytes.');
  await mkdir(folder);
  const path = join(folder, name);
  const hash = createHash('sha256');
  async function* hashing(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(part, hashing, createWriteStream(path));
  return { name, path, digest: hash.digest('hex') };
}
