/** Changes to an output folder that no crash can make. Each lands below the cursor, or adds a foreign line. */
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Random } from './random.js';

/** The text is Latin-1, so a character is a byte. Null removes the file. */
type Change = (text: string, random: Random) => string | null;

function onByte(change: (byte: string, random: Random) => string): Change {
  return (text, random) => {
    const at = random.below(text.length);
    return text.slice(0, at) + change(text[at], random) + text.slice(at + 1);
  };
}

function onLines(change: (lines: string[], at: number, random: Random) => unknown): Change {
  return (text, random) => {
    const lines = text.split(/(?<=\n)/);
    change(lines, random.below(lines.length), random);
    return lines.join('');
  };
}

const CHANGES: Record<string, Change> = {
  'flip a bit': onByte((byte, random) => String.fromCharCode(byte.charCodeAt(0) ^ (1 << random.below(8)))),
  'zero a byte': onByte(() => '\0'),
  'drop a byte': onByte(() => ''),
  'add a byte': onByte((byte) => ` ${byte}`),
  'drop a line': onLines((lines, at) => lines.splice(at, 1)),
  'double a line': onLines((lines, at) => lines.splice(at, 0, lines[at])),
  'move a line': onLines((lines, at, random) =>
    lines.splice(random.below(lines.length), 0, ...lines.splice(at, 1)),
  ),
  'end a line with CRLF': onLines((lines, at) => lines.splice(at, 1, lines[at].replace('\n', '\r\n'))),
  'append a line': (text) => `${text}a line of a stranger's\n`,
  'cut the file': (text, random) => text.slice(0, random.below(text.length)),
  'drop the last byte': (text) => text.slice(0, -1),
  'remove the file': () => null,
};

/** The folder must be at rest, with a line on disk and nothing past its cursors. */
export function tamper(folder: string, random: Random) {
  const files = [
    'results.jsonl',
    ...readdirSync(join(folder, 'summaries')).map((name) => `summaries/${name}`),
  ];
  for (;;) {
    const [file, how] = [random.pick(files), random.pick(Object.keys(CHANGES))];
    const path = join(folder, file);
    const text = readFileSync(path, 'latin1');
    const changed = text === '' ? text : CHANGES[how](text, random);
    if (changed === text) continue;
    if (changed === null) rmSync(path);
    else writeFileSync(path, changed, 'latin1');
    return { file, how, undo: () => writeFileSync(path, text, 'latin1') };
  }
}
