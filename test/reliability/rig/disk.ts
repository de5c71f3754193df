import fs from 'node:fs';
import { join, sep } from 'node:path';
import { Random } from '../random.js';
import { withoutIds } from './taps.js';

/** Small, so that a line tears in several places. */
const SECTOR = 32;

interface Inode {
  /** Held open, so that the number is not reused and the bytes outlive the name. */
  fd: number;
  /** A file's bytes, or a folder's names, as they were last synced. */
  synced: Buffer | Map<string, Inode>;
}

type Tree = { bytes: Buffer; mode: number } | Map<string, Tree>;

/**
 * Follows which of a real folder's contents have been synced, so that a power cut can lose the rest. It
 * promises only what POSIX does: a file's bytes last once the file is synced, and its name once its folder is.
 */
export class Disk {
  readonly #root: string;
  readonly #inodes = new Map<number, Inode>();

  constructor(root: string) {
    this.#root = root;
    this.syncAll();
  }

  opened(path: string): void {
    if (`${path}${sep}`.startsWith(this.#root + sep)) this.#inode(path);
  }

  sync(fd: number, path: string): void {
    const inode = this.#inodes.get(fs.fstatSync(fd).ino);
    if (inode !== undefined) inode.synced = inode.synced instanceof Map ? this.#names(path) : bytesOf(inode);
  }

  syncAll(path = this.#root): void {
    const inode = this.#inode(path);
    if (inode === undefined) return;
    this.sync(inode.fd, path);
    if (inode.synced instanceof Map) for (const name of inode.synced.keys()) this.syncAll(join(path, name));
  }

  /** Each name and each sector that was not synced is kept or lost, on its own. Nothing may be at work. */
  cutPower(seed: string): void {
    const survivors = this.#survivor(this.#inode(this.#root) as Inode, this.#root, seed) as Map<string, Tree>;
    this.close();
    for (const name of fs.readdirSync(this.#root)) fs.rmSync(join(this.#root, name), { recursive: true });
    for (const [name, tree] of survivors) plant(join(this.#root, name), tree);
    this.syncAll();
  }

  close(): void {
    for (const { fd } of this.#inodes.values()) fs.closeSync(fd);
    this.#inodes.clear();
  }

  #survivor(inode: Inode, path: string, seed: string): Tree {
    const randomFor = (place: string) => new Random(`${seed} ${withoutIds(place.slice(this.#root.length))}`);
    const { synced } = inode;
    if (!(synced instanceof Map))
      return {
        bytes: tear(synced, bytesOf(inode), randomFor(`${path}:`)),
        mode: fs.fstatSync(inode.fd).mode,
      };
    const current = this.#inode(path) === inode ? this.#names(path) : synced;
    const tree = new Map<string, Tree>();
    for (const name of new Set([...synced.keys(), ...current.keys()])) {
      const kept = randomFor(join(path, name)).pick([synced, current]).get(name);
      if (kept !== undefined) tree.set(name, this.#survivor(kept, join(path, name), seed));
    }
    return tree;
  }

  #names(path: string): Map<string, Inode> {
    const names = new Map<string, Inode>();
    for (const name of ifThere(() => fs.readdirSync(path)) ?? []) {
      const inode = this.#inode(join(path, name));
      if (inode !== undefined) names.set(name, inode);
    }
    return names;
  }

  #inode(path: string): Inode | undefined {
    const fd = ifThere(() => fs.openSync(path, 'r'));
    if (fd === undefined) return undefined;
    const found = fs.fstatSync(fd);
    if (this.#inodes.has(found.ino)) fs.closeSync(fd);
    else this.#inodes.set(found.ino, { fd, synced: found.isDirectory() ? new Map() : Buffer.alloc(0) });
    return this.#inodes.get(found.ino);
  }
}

function ifThere<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

function bytesOf({ fd }: Inode): Buffer {
  const bytes = Buffer.alloc(fs.fstatSync(fd).size);
  return bytes.subarray(0, fs.readSync(fd, bytes, 0, bytes.length, 0));
}

/** The size is the old, the new or one between. A sector that was never written reads as zeros. */
function tear(synced: Buffer, current: Buffer, random: Random): Buffer {
  const between =
    Math.min(synced.length, current.length) + random.below(Math.abs(current.length - synced.length));
  const torn = Buffer.alloc(random.pick([synced.length, current.length, between]));
  const odds = random.pick([0, 50, 90]);
  for (let at = 0; at < torn.length; at += SECTOR)
    (random.chance(odds) ? current : synced).subarray(at, at + SECTOR).copy(torn, at);
  return torn;
}

function plant(path: string, tree: Tree): void {
  if (tree instanceof Map) {
    fs.mkdirSync(path);
    for (const [name, inner] of tree) plant(join(path, name), inner);
  } else fs.writeFileSync(path, tree.bytes, { mode: tree.mode });
}
