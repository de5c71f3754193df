import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readInputs } from '../../inputs/index.js';
import type { InputRecord } from '../../schema/batch/record.js';

const WRITE_EVERY = 1 << 20;

/**
 * Reads an input once, and gives the same records again afterwards. A submission is rolled back while a person is
 * asked about it, and by then a pipe is empty and a file may have changed.
 */
export class Spool {
  #file: FileHandle | undefined;
  #first: ReturnType<typeof readInputs> | undefined;

  readonly read: typeof readInputs = (inputs, options) => {
    if (this.#first !== undefined) return { records: this.#replay(), report: this.#first.report };
    this.#first = readInputs(inputs, options);
    return { ...this.#first, records: this.#record(this.#first.records) };
  };

  async close(): Promise<void> {
    await this.#file?.close();
  }

  async *#record(records: AsyncIterable<InputRecord>): AsyncGenerator<InputRecord> {
    const path = join(tmpdir(), `stint-${randomUUID()}`);
    this.#file = await open(path, 'wx+', 0o600);
    // With no name, the file cannot outlive a process that is killed.
    await unlink(path);
    let lines = '';
    try {
      for await (const record of records) {
        const { attachment } = record;
        const stored = attachment
          ? {
              ...record,
              attachment: { ...attachment, bytes: Buffer.from(attachment.bytes).toString('base64') },
            }
          : record;
        // `readLines` ends a line at these too.
        lines += `${JSON.stringify(stored).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`;
        if (lines.length > WRITE_EVERY) {
          await this.#file.appendFile(lines);
          lines = '';
        }
        yield record;
      }
    } finally {
      await this.#file.appendFile(lines);
    }
  }

  async *#replay(): AsyncGenerator<InputRecord> {
    for await (const line of this.#file?.readLines({ start: 0, autoClose: false }) ?? []) {
      const record = JSON.parse(line);
      if (record.attachment) record.attachment.bytes = Buffer.from(record.attachment.bytes, 'base64');
      yield record;
    }
  }
}
