import { createReadStream } from 'node:fs';
import { open as openFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { deflateRawSync } from 'node:zlib';
import { codeOf, usageError } from '../../core/errors.js';
import { sum } from '../../core/text/counts.js';
import { LIMITS, megabytes } from '../limits.js';
import type { InputOptions, InputReport } from '../types.js';
import { type Compression, compressionOf, decompress } from './compression.js';
import { Allowance, firstBytes, type InputFile, Unreadable } from './file.js';
import { type Found, slashed } from './find.js';
import { isOpenedWithin } from './root.js';
import { OUTPUT_FOLDER, OUTPUT_MARKER, reasonToPass, Sources, safePath } from './sources.js';
import { chunksOf, type OpenStore, type Scratch, type Store, storeOf } from './store.js';
import type { ZipEntry } from './zip.js';

/** A file with no wrapping left on it. */
export interface Unpacked {
  file: InputFile;
  /** Its first bytes. */
  head: Buffer;
  workbook: boolean;
}

/** Where a file is while it is being unpacked. */
interface Place {
  within: string;
  /** The archives and compressions around it. */
  depth: number;
  /** What its entries' names start with, should it be an archive. */
  prefix: string;
}

const HEAD = 8192;
const WORKBOOK = /^xl\/workbook\d*\.xml$/i;
/** Entries that make a zip one document, not a folder of files. */
const DOCUMENTS: [RegExp, string][] = [
  [/^word\/document\d*\.xml$/, 'a Word document'],
  [/^ppt\/presentation\.xml$/, 'a PowerPoint presentation'],
  [/^xl\/workbook\.bin$/, 'a binary Excel workbook'],
  [/^META-INF\/manifest\.xml$/, 'an OpenDocument file'],
  [/^META-INF\/container\.xml$/, 'an EPUB book'],
  [/^Index\/Document\.iwa$/, 'a Numbers or Pages document'],
];

/** Takes off gzip, zstd and zip. What it yields stays readable until `close`. */
export class Unpacker {
  readonly #sources = new Sources();
  readonly #archives: OpenStore[] = [];
  readonly #scratch: Scratch;
  readonly #ignored: InputReport['ignored'];
  readonly #options: InputOptions;

  constructor(scratch: Scratch, ignored: InputReport['ignored'], options: InputOptions) {
    this.#scratch = scratch;
    this.#ignored = ignored;
    this.#options = options;
  }

  async *unpack(found: Found): AsyncGenerator<Unpacked> {
    const source = safePath(found.name);
    let piped: Store | undefined;
    if (found.size === null) {
      const pipe = found.path === '-' ? (this.#options.stdin ?? process.stdin) : createReadStream(found.path);
      piped = await this.#scratch.add(limited(pipe, source));
    }
    const open = async (): Promise<OpenStore> =>
      piped ? borrowed(piped) : openOnDisk(found.path, source, this.#options.root);
    const file: InputFile = {
      source,
      path: slashed(found.path),
      named: found.named,
      allowance: new Allowance(source, piped?.size ?? found.size ?? 0),
      open,
      async *bytes() {
        const store = await open();
        try {
          yield* chunksOf(store);
        } finally {
          await store.close();
        }
      },
    };
    yield* this.#unwrap(file, { within: found.within, depth: 0, prefix: found.named ? '' : `${source}/` });
  }

  async close(): Promise<void> {
    await Promise.all(this.#archives.map((archive) => archive.close()));
  }

  async *#unwrap(file: InputFile, place: Place): AsyncGenerator<Unpacked> {
    if (place.depth > LIMITS.archiveDepth) {
      throw usageError(
        'input-limit',
        `${file.source} lies more than ${LIMITS.archiveDepth} archives deep, which is the limit.`,
        'Unpack the outer archives yourself and name what they hold.',
      );
    }
    try {
      const head = await firstBytes(file, HEAD);
      const compression = compressionOf(head);
      if (compression) {
        yield* this.#unwrap(await this.#decompressed(file, compression), {
          ...place,
          depth: place.depth + 1,
        });
        return;
      }
      const zipped = ['PK\x03\x04', 'PK\x05\x06'].includes(head.toString('latin1', 0, 4));
      const entries = zipped ? await this.#entries(file) : undefined;
      if (entries) yield* this.#archive(file, entries, place);
      else
        yield {
          file: { ...file, source: this.#sources.claim(file.source, place.within) },
          head,
          workbook: zipped,
        };
    } catch (error) {
      if (file.named || !(error instanceof Unreadable)) throw error;
      this.#ignored.push({ source: file.source, reason: error.what });
    }
  }

  /** Undefined for a workbook. */
  async #entries(file: InputFile): Promise<ZipEntry[] | undefined> {
    const { listZip } = await import('./zip.js');
    const store = await file.open();
    let kept = false;
    try {
      const entries = await listZip(store, file.source);
      const document = DOCUMENTS.find(([mark]) => entries.some((entry) => mark.test(entry.name)));
      if (document)
        throw new Unreadable(file.source, document[1], 'Save it as xlsx, CSV or plain text first.');
      file.allowance.spend(sum(entries, (entry) => entry.size));
      kept = !entries.some((entry) => WORKBOOK.test(entry.name));
      return kept ? entries : undefined;
    } finally {
      if (kept) this.#archives.push(store);
      else await store.close();
    }
  }

  async *#archive(archive: InputFile, entries: ZipEntry[], place: Place): AsyncGenerator<Unpacked> {
    const outputs = new Set(
      entries
        .filter(({ name }) => `/${name}`.endsWith(`/${OUTPUT_MARKER}`))
        .map(({ name }) => name.slice(0, -OUTPUT_MARKER.length - 1)),
    );
    if (entries.length === 0 || outputs.has('')) {
      this.#ignored.push({
        source: archive.source,
        reason: outputs.has('') ? OUTPUT_FOLDER : 'an empty archive',
      });
      return;
    }
    const passed = new Set<string>();
    for (const entry of entries) {
      const source = place.prefix + entry.name;
      const pass = passedFolder(entry.name, outputs);
      if (pass) {
        if (!passed.has(pass.folder))
          this.#ignored.push({ source: place.prefix + pass.folder, reason: pass.reason });
        passed.add(pass.folder);
      } else if (entry.obstacle) {
        this.#ignored.push({ source, reason: entry.obstacle });
      } else {
        const path = `${archive.path}/${entry.name}`;
        yield* this.#unwrap(this.#streamed({ ...archive, source, path, named: false }, entry.bytes), {
          within: place.prefix === '' ? basename(archive.source) : place.within,
          depth: place.depth + 1,
          prefix: `${source}/`,
        });
      }
    }
  }

  async #decompressed(packed: InputFile, compression: Compression): Promise<InputFile> {
    // Bytes are paid for once, however often they are read.
    let paid = 0;
    const file = this.#streamed(packed, async function* () {
      let size = 0;
      for await (const chunk of decompress(packed.bytes(), compression, packed.source)) {
        size += chunk.length;
        packed.allowance.spend(Math.max(0, size - paid));
        paid = Math.max(paid, size);
        yield chunk;
      }
    });
    // Unpacking is far quicker than parsing, so a likely bomb is measured before anything parses it.
    const head = await firstBytes(file, 128 * 1024);
    if (head.length > deflateRawSync(head).length * 100) for await (const _ of file.bytes());
    return file;
  }

  #streamed(like: InputFile, bytes: () => AsyncIterable<Buffer>): InputFile {
    let copy: Store | undefined;
    const open = async (): Promise<OpenStore> => {
      copy ??= await this.#scratch.add(bytes());
      return borrowed(copy);
    };
    return { ...like, bytes, open };
  }
}

function passedFolder(name: string, outputs: Set<string>): { folder: string; reason: string } | undefined {
  const parts = name.split('/').slice(0, -1);
  let folder = '';
  for (const [depth, part] of parts.entries()) {
    folder += depth === 0 ? part : `/${part}`;
    const reason = outputs.has(folder) ? OUTPUT_FOLDER : reasonToPass(parts[depth - 1] ?? '', part);
    if (reason) return { folder, reason };
  }
  return undefined;
}

function borrowed(store: Store): OpenStore {
  return { size: store.size, read: (at, length) => store.read(at, length), close: async () => {} };
}

async function openOnDisk(path: string, source: string, root: string | undefined): Promise<OpenStore> {
  const handle = await openFile(path, 'r').catch((error: unknown) => {
    throw new Unreadable(
      source,
      `unreadable (${codeOf(error)})`,
      'Check that it exists and that you may read it.',
    );
  });
  if (root === undefined || (await isOpenedWithin(root, path, handle).catch(() => false)))
    return storeOf(handle);
  await handle.close();
  throw new Unreadable(source, 'a link that leaves the root', 'Put the file itself there.');
}

async function* limited(pipe: NodeJS.ReadableStream, source: string): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const data of pipe) {
    const chunk = Buffer.isBuffer(data) ? data : Buffer.from(data);
    size += chunk.length;
    if (size > LIMITS.pipeSize) {
      throw usageError(
        'input-limit',
        `${source} gave more than the limit of ${megabytes(LIMITS.pipeSize)} for a pipe.`,
        'Save it to a file and name that.',
      );
    }
    yield chunk;
  }
}
