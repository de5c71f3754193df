/** A tree of files as one YAML document, since git keeps no empty folder and may change a file's line ends. */
import { isUtf8 } from 'node:buffer';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse, stringify } from 'yaml';

/** Null is a folder. */
type Tree = Record<string, string | Buffer | null>;

export function folderToText(root: string, isWanted: (name: string) => boolean): string {
  const tree: Tree = {};
  for (const name of readdirSync(root, { recursive: true, encoding: 'utf8' }).filter(isWanted).sort()) {
    const path = join(root, name);
    if (statSync(path).isFile()) {
      const bytes = readFileSync(path);
      tree[name] = isUtf8(bytes) ? bytes.toString() : bytes;
    } else if (readdirSync(path).length === 0) tree[name] = null;
  }
  return stringify(tree, { customTags: ['binary'], lineWidth: 0 });
}

export function writeFolder(root: string, text: string): void {
  for (const [name, content] of Object.entries(parse(text, { customTags: ['binary'] }) as Tree)) {
    const path = join(root, name);
    mkdirSync(content === null ? path : dirname(path), { recursive: true });
    if (content !== null) writeFileSync(path, content);
  }
}
