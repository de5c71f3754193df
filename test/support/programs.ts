import which from 'which';

/** The path of a program that a test cannot do without. */
export function required(name: string, debianPackage: string): string {
  const path = which.sync(name, { nothrow: true });
  if (path === null) throw new Error(`This test needs \`${name}\` on PATH: apt install ${debianPackage}`);
  return path;
}
