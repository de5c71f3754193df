import { advanceCursors, type FileCursor, readCursors } from '../../db/batch/generations.js';
import { PAGE_RECORDS } from '../../db/batch/results.js';
import type { Folder } from './folder.js';
import { readAt, unlessMissing, withFile, writeAt } from './io.js';
import { advance, isTorn, joinLines, type Line, Pages } from './pages.js';

/**
 * Writes finished records to the files, at fixed offsets: never appending and never truncating.
 *
 * The order is: read the ledger, open the file, check the lease, write, fsync, advance the cursor. So a
 * zombie writes only the bytes that its successor writes, or to a file that a rewrite has unlinked. A crash
 * before the cursor moves leaves lines past it, which the next publisher writes again.
 */
export class Publisher {
  readonly #folder: Folder;
  readonly #pages: Pages;
  readonly #generationId: number;
  readonly #files: Map<string, FileCursor>;
  cursor: number;

  /** Null while a rewrite is under way. */
  static async open(folder: Folder): Promise<Publisher | null> {
    const cursors = await readCursors(folder.ledger.db, folder.job.id);
    if (cursors === undefined || cursors.generation.replaces !== null) return null;
    return new Publisher(
      folder,
      await Pages.open(folder.ledger.db, cursors),
      cursors.generation,
      cursors.files,
    );
  }

  private constructor(folder: Folder, pages: Pages, at: { id: number; cursor: number }, files: FileCursor[]) {
    this.#folder = folder;
    this.#pages = pages;
    this.#generationId = at.id;
    this.cursor = at.cursor;
    this.#files = new Map(files.map((file) => [file.path, file]));
  }

  /**
   * False if a file is not as it was left. That file is not touched, and a checkpoint should look. `nearly` stops after
   * a short page: while answers keep coming there is always one more, and each costs an fsync of every file.
   */
  async catchUp(extent: 'wholly' | 'nearly' = 'wholly'): Promise<boolean> {
    for await (const page of this.#pages.from(this.cursor)) {
      const moved: FileCursor[] = [];
      for (const [path, lines] of page.lines) {
        const file = this.#files.get(path);
        if (file === undefined || !(await this.#write(file, lines))) return false;
        moved.push(advance(file, lines));
      }
      await this.#folder.commit((tx) => advanceCursors(tx, this.#generationId, page.end, moved));
      for (const file of moved) this.#files.set(file.path, file);
      const isShort = page.end - this.cursor < PAGE_RECORDS;
      this.cursor = page.end;
      if (isShort && extent === 'nearly') break;
    }
    return true;
  }

  async #write({ path, bytes, tail }: FileCursor, lines: Line[]): Promise<boolean> {
    const next = joinLines(lines);
    const written = withFile(this.#folder.path(path), 'r+', async (file) => {
      const found = await readAt(file, bytes - tail.length, tail.length + next.length);
      if (!found.subarray(0, tail.length).equals(tail) || !isTorn(found.subarray(tail.length), next))
        return false;
      await this.#folder.checkLease();
      await writeAt(file, bytes, next);
      await file.datasync();
      return true;
    });
    return (await unlessMissing(written)) ?? false;
  }
}
