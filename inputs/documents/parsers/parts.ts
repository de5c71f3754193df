import type { Part } from '../types.js';

/** Thrown by a parser that knows why it cannot read a document. The message completes "<source> is …". */
export class Refused extends Error {
  readonly remedy: string;

  constructor(what: string, remedy: string) {
    super(what);
    this.remedy = remedy;
  }
}

export function locked(): Refused {
  return new Refused('locked with a password', 'Save a copy without the password.');
}

const PAGE_SEPARATOR = '\n\n';

/** One text of all the pages, with the offset at which each begins. A blank page begins where the next does. */
export function joinPages(texts: string[]): Part {
  const pages: number[] = [];
  let text = '';
  for (const page of texts) {
    pages.push(text.length);
    if (page !== '') text += page + PAGE_SEPARATOR;
  }
  text = text.slice(0, -PAGE_SEPARATOR.length);
  return { text, pages: pages.map((offset) => Math.min(offset, text.length)) };
}
