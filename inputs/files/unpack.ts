import { createReadStream } from 'node:fs';
import { open as openFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { deflateRawSync } from 'node:zlib';
import { codeOf, usageError } from '../../core/errors.js';
import { sum } from '../../core/text/counts.js';
import { LIMITS, megabytes } from '../limits.js';
import { listAt } from '../lists.js';
import type { InputOptions, InputReport } from '../types.js';
import { type Compression, compressionOf, decompress } from './compression.js';
import { inExportTest } from './export-folders.js';
import { extensionOf, firstBytes, type InputFile, UnpackLimit, Unreadable } from './file.js';
import { type Found, withSlashes } from './find.js';
import { includeTest, isArchiveName, NOT_INCLUDED } from './include.js';
import { isOpenedWithin } from './root.js';
import { OUTPUT_FOLDER, OUTPUT_MARKER, reasonToSkip, Sources, safePath } from './sources.js';
import { chunksOf, type OpenStore, type Scratch, type Store, storeOf } from './store.js';
import type { ZipEntry } from './zip.js';

/** A file after decompression and extraction. */
export interface Unpacked {
  file: InputFile;
  /** Its first bytes. */
  magic: Buffer;
  /** Set for a zip that is one document, and so is not extracted. */
  document?: ZipDocument;
}

/** Where a file is while it is being unpacked. */
interface Nesting {
  within: string;
  /** The archives and compressions around it. */
  depth: number;
  /** What its entries' names start with, should it be an archive. */
  prefix: string;
}

const MAGIC_BYTES = 8192;

interface ZipDocument {
  type: string;
  /** The entry by which it is recognised. */
  entry: RegExp;
  what: string;
}

const DOCUMENTS: ZipDocument[] = [
  { type: 'docx', entry: /^word\/document\d*\.xml$/, what: 'a Word document' },
  { type: 'pptx', entry: /^ppt\/presentation\.xml$/, what: 'a PowerPoint presentation' },
  { type: 'xlsb', entry: /^xl\/workbook\.bin$/, what: 'a binary Excel workbook' },
  { type: 'odf', entry: /^META-INF\/manifest\.xml$/, what: 'an OpenDocument file' },
  { type: 'epub', entry: /^META-INF\/container\.xml$/, what: 'an EPUB book' },
  { type: 'iwork', entry: /^Index\/Document\.iwa$/, what: 'a Numbers or Pages document' },
  { type: 'xlsx', entry: /^(xl\/)?workbook\d*\.xml$/i, what: 'an Excel workbook' },
];

/** Opens gzip, zstd and zip. What it yields stays readable until `close`. */
export class Unpacker {
  readonly #sources = new Sources();
  readonly #archives: OpenStore[] = [];
  readonly #scratch: Scratch;
  readonly #ignored: InputReport['ignored'];
  readonly #options: InputOptions;
  readonly #isIncluded: ReturnType<typeof includeTest>;

  constructor(scratch: Scratch, ignored: InputReport['ignored'], options: InputOptions) {
    this.#scratch = scratch;
    this.#ignored = ignored;
    this.#options = options;
    this.#isIncluded = includeTest(options.include);
  }

  async *unpack(found: Found): AsyncGenerator<Unpacked> {
    const source = safePath(found.name);
    let piped: Store | undefined;
    if (found.size === null) {
      const pipe = found.path === '-' ? (this.#options.stdin ?? process.stdin) : createReadStream(found.path);
      piped = await this.#scratch.add(limited(pipe, source));
    }
    const open = async (): Promise<OpenStore> =>
      piped ? withoutClose(piped) : openOnDisk(found.path, source, this.#options.root);
    const file: InputFile = {
      source,
      path: withSlashes(found.path),
      named: found.named,
      included: found.included,
      inExport: found.inExport,
      unpackLimit: new UnpackLimit(source, piped?.size ?? found.size ?? 0),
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

  async *#unwrap(file: InputFile, nesting: Nesting): AsyncGenerator<Unpacked> {
    if (nesting.depth > LIMITS.archiveDepth) {
      throw usageError(
        'input-limit',
        `${file.source} lies more than ${LIMITS.archiveDepth} archives deep, which is the limit.`,
        'Unpack the outer archives yourself and name what they hold.',
      );
    }
    try {
      const magic = await firstBytes(file, MAGIC_BYTES);
      const compression = compressionOf(magic);
      if (compression) {
        const inner = await this.#decompressed(file, compression);
        return yield* this.#unwrap(inner, { ...nesting, depth: nesting.depth + 1 });
      }
      const isZip = ['PK\x03\x04', 'PK\x05\x06'].includes(magic.toString('latin1', 0, 4));
      const zip = isZip ? await this.#openZip(file) : undefined;
      if (Array.isArray(zip)) return yield* this.#archive(file, zip, nesting);
      yield {
        file: { ...file, source: this.#sources.claim(file.source, nesting.within) },
        magic,
        document: zip,
      };
    } catch (error) {
      if (file.named || !(error instanceof Unreadable)) throw error;
      this.#ignored.push({ source: file.source, reason: error.what });
    }
  }

  async #openZip(file: InputFile): Promise<ZipEntry[] | ZipDocument> {
    // Known by name, so that a damaged one is a fault of that file, where a damaged archive stops the reading.
    const named = DOCUMENTS.find(({ type }) => type === extensionOf(file) && type !== 'xlsx');
    if (named) return named;
    const { listZip } = await import('./zip.js');
    const store = await file.open();
    let kept = false;
    try {
      const entries = await listZip(store, file.source);
      const has = (entry: RegExp): boolean => entries.some(({ name }) => entry.test(name));
      const isWorkbook =
        has(/^_rels\/\.rels$/) && (extensionOf(file) === 'xlsx' || has(/(book|sheet)[^/]*\.xml$/i));
      const document = DOCUMENTS.find(({ type, entry }) => has(entry) || (type === 'xlsx' && isWorkbook));
      if (document?.type !== 'docx') file.unpackLimit.spend(sum(entries, (entry) => entry.size));
      kept = document === undefined;
      return document ?? entries;
    } finally {
      if (kept) this.#archives.push(store);
      else await store.close();
    }
  }

  async *#archive(archive: InputFile, entries: ZipEntry[], nesting: Nesting): AsyncGenerator<Unpacked> {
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
    const listings = new Map<string, string[]>();
    for (const { name } of entries) listAt(listings, dirname(name)).push(basename(name));
    const isInExport = inExportTest('.', (folder) => listings.get(folder) ?? []);
    const reported = new Set<string>();
    for (const entry of entries) {
      const source = nesting.prefix + entry.name;
      const skipped = skippedFolder(entry.name, outputs);
      const within = nesting.prefix === '' ? basename(archive.source) : nesting.within;
      const included = this.#isIncluded?.(source, within);
      if (skipped) {
        if (!reported.has(skipped.folder))
          this.#ignored.push({ source: nesting.prefix + skipped.folder, reason: skipped.reason });
        reported.add(skipped.folder);
      } else if (
        included === false &&
        !isArchiveName(source) &&
        !this.#isIncluded?.(archive.source, within)
      ) {
        this.#ignored.push({ source, reason: NOT_INCLUDED });
      } else if (entry.unreadable) {
        this.#ignored.push({ source, reason: entry.unreadable });
      } else {
        const path = `${archive.path}/${entry.name}`;
        const inExport = archive.inExport || isInExport(entry.name);
        const file = { ...archive, source, path, named: false, included: included === true, inExport };
        yield* this.#unwrap(this.#streamed(file, entry.bytes), {
          within,
          depth: nesting.depth + 1,
          prefix: `${source}/`,
        });
      }
    }
  }

  async #decompressed(packed: InputFile, compression: Compression): Promise<InputFile> {
    // Each byte counts against the limit once, however often the file is read.
    let counted = 0;
    const file = this.#streamed(packed, async function* () {
      let size = 0;
      for await (const chunk of decompress(packed.bytes(), compression, packed.source)) {
        size += chunk.length;
        packed.unpackLimit.spend(Math.max(0, size - counted));
        counted = Math.max(counted, size);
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
      return withoutClose(copy);
    };
    return { ...like, bytes, open };
  }
}

function skippedFolder(name: string, outputs: Set<string>): { folder: string; reason: string } | undefined {
  const parts = name.split('/').slice(0, -1);
  let folder = '';
  for (const [depth, part] of parts.entries()) {
    folder += depth === 0 ? part : `/${part}`;
    const reason = outputs.has(folder) ? OUTPUT_FOLDER : reasonToSkip(parts[depth - 1] ?? '', part);
    if (reason) return { folder, reason };
  }
  return undefined;
}

function withoutClose(store: Store): OpenStore {
  return { ...store, close: async () => {} };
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
