import { existsSync, readdirSync } from 'node:fs';

/** Whether a path is a folder or lies under it. Both must be absolute and normalised. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

export function isGone(folder: string): boolean {
  return !existsSync(folder) || readdirSync(folder).length === 0;
}
