import type { Reading } from '../reading.js';
import { parseOrUndefined } from './json.js';
import { isFence, type Line } from './lines.js';

/** The unparsed text of one JSON value, and the line that it starts on. */
interface Piece extends Line {
  /** The keys that lead to it, or to the array that it is an item of. */
  path: string[];
  item: boolean;
  /** Which of the file's top-level values it is part of, from 0. */
  document: number;
}

interface Split {
  /** Whether to split a container rather than give it whole. Never asked of an array's items. */
  enter(path: string[], array: boolean): boolean;
  /** The most characters in one piece. */
  limit: number;
  /** Called if the text stops inside a value. */
  truncated(line: number): void;
}

/**
 * Cuts a stream of JSON into values without parsing them. Commas and colons between values are not checked.
 * Not stream-json: it took 3 times as long on 11 MB, and cannot go on after a bad item, as --skip-bad must.
 */
export async function* splitJson(
  chunks: AsyncIterable<string>,
  reading: Reading,
  split: Split,
): AsyncGenerator<Piece[]> {
  const splitter = new Splitter(split, reading);
  for await (const chunk of chunks) {
    const pieces = splitter.push(chunk);
    if (pieces.length > 0) yield pieces;
  }
  const last = splitter.push('\n');
  if (last.length > 0) yield last;
  splitter.end();
}

const [LF, CR, SPACE, QUOTE, COMMA, COLON, BACKSLASH] = [10, 13, 32, 34, 44, 58, 92];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [91, 93, 123, 125];

interface Container {
  path: string[];
  array: boolean;
  /** In an object, the key whose value comes next. */
  key?: string;
}

interface OpenValue {
  line: number;
  parts: string[];
  size: number;
  depth: number;
  /** Not a string, array or object: a number, a keyword or invalid text. */
  bare: boolean;
  inString: boolean;
  /** The last chunk ended on a string's backslash. */
  escaped: boolean;
}

class Splitter {
  readonly #split: Split;
  readonly #reading: Reading;
  readonly #containers: Container[] = [];
  #value: OpenValue | undefined;
  #line = 1;
  #lastCode = 0;
  #document = -1;

  constructor(split: Split, reading: Reading) {
    this.#split = split;
    this.#reading = reading;
  }

  push(chunk: string): Piece[] {
    const pieces: Piece[] = [];
    let at = 0;
    while (at < chunk.length) {
      const value = this.#value;
      if (value === undefined) {
        if (this.#between(chunk, at)) at++;
        continue;
      }
      const end = value.bare ? endOfBare(chunk, at, value.size === 0) : this.#endOfValue(chunk, at, value);
      const part = chunk.slice(at, end);
      at += part.length;
      value.parts.push(part);
      value.size += part.length;
      if (value.size > this.#split.limit) throw this.#reading.tooLarge(value.line, this.#split.limit);
      if (end !== undefined) this.#finish(value, pieces);
    }
    if (chunk !== '') this.#lastCode = chunk.charCodeAt(chunk.length - 1);
    return pieces;
  }

  end(): void {
    if (this.#value || this.#containers.length > 0)
      this.#split.truncated(this.#value?.line ?? this.#line - 1);
  }

  /** Takes the character at `at` and returns true, or opens the value that it starts. */
  #between(chunk: string, at: number): boolean {
    const code = chunk.charCodeAt(at);
    if (code === LF || code === CR) this.#lineEnd(chunk, at);
    if (code <= SPACE || code === COMMA || code === COLON || code === 0xfeff) return true;
    const container = this.#containers.at(-1);
    if (container && code === (container.array ? CLOSE_ARRAY : CLOSE_OBJECT)) {
      this.#containers.pop();
      return true;
    }
    if (container === undefined) this.#document++;
    const opens = code === OPEN_ARRAY || code === OPEN_OBJECT;
    if (opens && !container?.array) {
      const path = container ? [...container.path, container.key ?? ''] : [];
      if (this.#split.enter(path, code === OPEN_ARRAY)) {
        if (container) container.key = undefined;
        this.#containers.push({ path, array: code === OPEN_ARRAY });
        return true;
      }
    }
    const bare = !opens && code !== QUOTE;
    this.#value = { line: this.#line, parts: [], size: 0, depth: 0, bare, inString: false, escaped: false };
    return false;
  }

  /** The index just past the value, if it ends in this chunk. */
  #endOfValue(chunk: string, from: number, value: OpenValue): number | undefined {
    let at = from;
    while (at < chunk.length) {
      if (value.inString) {
        if (value.escaped) at++;
        const quote = chunk.indexOf('"', at);
        const stop = quote === -1 ? chunk.length : quote;
        let slashes = 0;
        while (stop - slashes > at && chunk.charCodeAt(stop - slashes - 1) === BACKSLASH) slashes++;
        value.escaped = quote === -1 && slashes % 2 === 1;
        value.inString = quote === -1 || slashes % 2 === 1;
        at = stop + 1;
      } else {
        const code = chunk.charCodeAt(at++);
        if (code === QUOTE) value.inString = true;
        else if (code === OPEN_ARRAY || code === OPEN_OBJECT) value.depth++;
        else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) value.depth--;
        else if (code === LF || code === CR) this.#lineEnd(chunk, at - 1);
      }
      if (value.depth === 0 && !value.inString) return at;
    }
    return undefined;
  }

  #lineEnd(chunk: string, at: number): void {
    const before = at === 0 ? this.#lastCode : chunk.charCodeAt(at - 1);
    if (chunk.charCodeAt(at) === CR || before !== CR) this.#line++;
  }

  #finish({ line, parts }: OpenValue, pieces: Piece[]): void {
    this.#value = undefined;
    const text = parts.join('');
    const container = this.#containers.at(-1);
    const document = this.#document;
    if (container === undefined && isFence(text)) this.#document--;
    else if (container === undefined || container.array) {
      pieces.push({ line, text, document, path: container?.path ?? [], item: container !== undefined });
    } else if (container.key !== undefined) {
      pieces.push({ line, text, document, path: [...container.path, container.key], item: false });
      container.key = undefined;
    } else if (!text.startsWith('//')) {
      container.key = String(parseOrUndefined(text) ?? text);
    }
  }
}

/** A bare value takes at least one character, so that a stray bracket cannot stall the split. */
function endOfBare(chunk: string, from: number, starting: boolean): number | undefined {
  const stop = /[\r\n,[\]{}]/g;
  stop.lastIndex = starting ? from + 1 : from;
  return stop.exec(chunk)?.index;
}
