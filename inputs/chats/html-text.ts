import { Parser } from 'htmlparser2';

// Not html-to-text: it changed the text of 2 of 8 Gemini replies, and answers are keyed by a record's text.
const HIDDEN_TAGS = new Set(['script', 'style', 'head', 'template']);
const PARAGRAPHS = /^(p|div|h[1-6]|ul|ol|pre|blockquote|table|hr|section)$/;

/** The words of some HTML, with its paragraphs, lists, tables and code kept apart as Markdown would. */
export function htmlText(html: string): string {
  const parts: string[] = [];
  /** The next item's number in each open list; null in a bulleted one. */
  const lists: (number | null)[] = [];
  let hiddenDepth = 0;
  let preformatted = 0;
  // Line breaks and a prefix to write before the next text. They are dropped if no text follows.
  let breaks = 0;
  let prefix = '';
  const write = (text: string): void => {
    parts.push(parts.length > 0 ? '\n'.repeat(breaks) : '', prefix, text);
    [breaks, prefix] = [0, ''];
  };
  const boundary = (tag: string): void => {
    if (tag === 'li' || tag === 'tr') breaks = Math.max(breaks, 1);
    else if (PARAGRAPHS.test(tag)) breaks = Math.max(breaks, lists.length > 0 ? 1 : 2);
    else return;
    if (prefix === ' ' || tag === 'tr') prefix = '';
  };
  const parser = new Parser({
    onopentag(tag) {
      boundary(tag);
      if (HIDDEN_TAGS.has(tag)) hiddenDepth++;
      else if (tag === 'br') [breaks, prefix] = [breaks + 1, ''];
      else if (tag === 'ul' || tag === 'ol') lists.push(tag === 'ol' ? 1 : null);
      else if ((tag === 'td' || tag === 'th') && breaks === 0) prefix = ' | ';
      else if (tag === 'pre' && preformatted++ === 0) write('```\n');
      else if (tag === 'li') {
        const number = lists.at(-1) ?? null;
        if (number !== null) lists[lists.length - 1] = number + 1;
        prefix =
          '  '.repeat(Math.min(8, Math.max(0, lists.length - 1))) + (number === null ? '- ' : `${number}. `);
      }
    },
    ontext(text) {
      if (hiddenDepth > 0) return;
      if (preformatted > 0) return write(text);
      const spaced = text.replace(/[ \t\r\n]+/g, ' ');
      const words = spaced.replace(/^ | $/g, '');
      if (spaced.startsWith(' ') && breaks === 0 && parts.length > 0) prefix ||= ' ';
      if (words === '') return;
      write(words);
      if (spaced.endsWith(' ')) prefix = ' ';
    },
    onclosetag(tag) {
      if (HIDDEN_TAGS.has(tag)) hiddenDepth--;
      else if (tag === 'ul' || tag === 'ol') lists.pop();
      else if (tag === 'pre' && --preformatted === 0) write(parts.at(-1)?.endsWith('\n') ? '```' : '\n```');
      boundary(tag);
    },
  });
  parser.end(html);
  return parts.join('').trim();
}
