import { isUtf8 } from 'node:buffer';
import zlib from 'node:zlib';
import yauzl from 'yauzl';
import { usageError } from '../../core/errors.js';
import { count } from '../../core/text/counts.js';
import { LIMITS } from '../limits.js';
import { through } from './compression.js';
import { damaged } from './file.js';
import { byCodeUnit, safePath } from './sources.js';
import { CHUNK, chunksOf, type Store } from './store.js';

export interface ZipEntry {
  /** Relative, and without `..`. */
  name: string;
  /** Uncompressed. `bytes` throws if the data has another size. */
  size: number;
  /** Why it cannot be read, if it cannot. */
  unreadable: string | undefined;
  bytes(): AsyncIterable<Buffer>;
}

const STORED = 0;
const DEFLATED = 8;

/** The files of a zip, sorted by name. */
export async function listZip(store: Store, source: string): Promise<ZipEntry[]> {
  try {
    const zip = await yauzl.fromRandomAccessReaderPromise(new StoreReader(store), store.size, {
      autoClose: false,
      // yauzl's own decoding refuses a whole archive for one unsafe name.
      decodeStrings: false,
    });
    if (zip.entryCount > LIMITS.archiveEntries) {
      throw usageError(
        'input-limit',
        `${source} holds more than the limit of ${count(LIMITS.archiveEntries)} files.`,
        'Unpack it yourself and name the files that you need.',
      );
    }
    const entries: ZipEntry[] = [];
    for await (const entry of zip.eachEntry()) {
      const name = nameOf(entry);
      if (/[\\/]$/.test(name)) continue;
      entries.push({
        name: safePath(name),
        size: entry.uncompressedSize,
        unreadable: whyUnreadable(entry),
        bytes: () => entryBytes({ zip, entry, store, source }),
      });
    }
    return entries.sort((a, b) => byCodeUnit(a.name, b.name));
  } catch (error) {
    throw damaged(source, 'zip', error);
  }
}

/** macOS writes UTF-8 names without setting the flag that says so. */
function nameOf({ fileNameRaw, generalPurposeBitFlag, extraFields }: yauzl.Entry): string {
  if (isUtf8(fileNameRaw)) return fileNameRaw.toString();
  return yauzl.getFileNameLowLevel(generalPurposeBitFlag, fileNameRaw, extraFields, false);
}

function whyUnreadable(entry: yauzl.Entry): string | undefined {
  if (entry.isEncrypted()) return 'encrypted; unpack the archive first';
  if (((entry.externalFileAttributes >>> 16) & 0o170000) === 0o120000) return 'a symbolic link in an archive';
  if (entry.compressionMethod === STORED || entry.compressionMethod === DEFLATED) return undefined;
  return `packed by zip method ${entry.compressionMethod}, which Stint does not support; unpack the archive first`;
}

async function* entryBytes(of: {
  zip: yauzl.ZipFile;
  entry: yauzl.Entry;
  store: Store;
  source: string;
}): AsyncGenerator<Buffer> {
  const { zip, entry, store, source } = of;
  try {
    const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
    const chunks = await unpacked(entry, store, fileDataStart);
    // Node has had crc32 only since 20.15.
    const canCheckCrc = typeof zlib.crc32 === 'function';
    let size = 0;
    let crc = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > entry.uncompressedSize) break;
      if (canCheckCrc) crc = zlib.crc32(chunk, crc);
      yield chunk;
    }
    if (size !== entry.uncompressedSize || (canCheckCrc && crc !== entry.crc32)) {
      throw new Error(`${safePath(nameOf(entry))} does not match its stated size and checksum`);
    }
  } catch (error) {
    throw damaged(source, 'zip', error);
  }
}

async function unpacked(
  entry: yauzl.Entry,
  store: Store,
  start: number,
): Promise<AsyncIterable<Buffer> | Buffer[]> {
  const { compressedSize, uncompressedSize } = entry;
  const packed = chunksOf(store, start, start + compressedSize);
  if (entry.compressionMethod === STORED || compressedSize === 0) return packed;
  // Not yauzl's own streams: with them, a zip of 3,000 small files took 3.5 to 4.5 s to read, against 1.7 to 2.8 s.
  if (Math.max(compressedSize, uncompressedSize) > CHUNK)
    return through(packed, zlib.createInflateRaw({ chunkSize: CHUNK }));
  return [zlib.inflateRawSync(await store.read(start, compressedSize), { maxOutputLength: CHUNK })];
}

class StoreReader extends yauzl.RandomAccessReader {
  readonly #store: Store;

  constructor(store: Store) {
    super();
    this.#store = store;
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    callback: (error: Error | null, bytesRead?: number) => void,
  ): void {
    this.#store.read(position, length).then((bytes) => callback(null, bytes.copy(buffer, offset)), callback);
  }
}
