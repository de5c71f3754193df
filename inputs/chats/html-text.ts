import { Parser } from 'htmlparser2';

const UNSEEN = new Set(['script', 'style', 'head', 'template']);
const PARAGRAPHS = /^(p|div|h[1-6]|ul|ol|pre|blockquote|table|hr|section)$/;

/** The words of some HTML, with its paragraphs, lists, tables and code kept apart as Markdown would. */
export function htmlText(html: string): string {
  const parts: string[] = [];
  /** The next item's number in each open list; null in a bulleted one. */
  const lists: (number | null)[] = [];
  let unseen = 0;
  let preformatted = 0;
  // What is owed before the next text, and dropped if none comes.
  let breaks = 0;
  let lead = '';
  const write = (text: string): void => {
    parts.push(parts.length > 0 ? '\n'.repeat(breaks) : '', lead, text);
    [breaks, lead] = [0, ''];
  };
  const boundary = (tag: string): void => {
    if (tag === 'li' || tag === 'tr') breaks = Math.max(breaks, 1);
    else if (PARAGRAPHS.test(tag)) breaks = Math.max(breaks, lists.length > 0 ? 1 : 2);
    else return;
    if (lead === ' ' || tag === 'tr') lead = '';
  };
  const parser = new Parser({
    onopentag(tag) {
      boundary(tag);
      if (UNSEEN.has(tag)) unseen++;
      else if (tag === 'br') [breaks, lead] = [breaks + 1, ''];
      else if (tag === 'ul' || tag === 'ol') lists.push(tag === 'ol' ? 1 : null);
      else if ((tag === 'td' || tag === 'th') && breaks === 0) lead = ' | ';
      else if (tag === 'pre' && preformatted++ === 0) write('```\n');
      else if (tag === 'li') {
        const number = lists.at(-1) ?? null;
        if (number !== null) lists[lists.length - 1] = number + 1;
        lead =
          '  '.repeat(Math.min(8, Math.max(0, lists.length - 1))) + (number === null ? '- ' : `${number}. `);
      }
    },
    ontext(text) {
      if (unseen > 0) return;
      if (preformatted > 0) return write(text);
      const spaced = text.replace(/[ \t\r\n]+/g, ' ');
      const words = spaced.replace(/^ | $/g, '');
      if (spaced.startsWith(' ') && breaks === 0 && parts.length > 0) lead ||= ' ';
      if (words === '') return;
      write(words);
      if (spaced.endsWith(' ')) lead = ' ';
    },
    onclosetag(tag) {
      if (UNSEEN.has(tag)) unseen--;
      else if (tag === 'ul' || tag === 'ol') lists.pop();
      else if (tag === 'pre' && --preformatted === 0) write(parts.at(-1)?.endsWith('\n') ? '```' : '\n```');
      boundary(tag);
    },
  });
  parser.end(html);
  return parts.join('').trim();
}
