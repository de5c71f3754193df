import { DomUtils, parseDocument } from 'htmlparser2';
import { LIMITS } from '../limits.js';
import type { Reading } from '../reading.js';
import { SKIPPED } from './conversation.js';
import type { Activity } from './gemini.js';
import { htmlText } from './html-text.js';
import { isDateLine, parseLocalTime } from './local-time.js';

type Element = ReturnType<typeof DomUtils.findAll>[number];

const CARD = /(?=<div[^<>]{0,200}\bouter-cell\b)/;
const BLOCKS = /^(p|div|h[1-6]|ul|ol|pre|blockquote|table|hr)$/;

/** Parses one card at a time, so that the page is never held whole. */
export async function* htmlActivities(
  chunks: AsyncIterable<string>,
  reading: Reading,
): AsyncGenerator<Activity> {
  let card = '';
  // Looked at again with the next chunk, since a card's opening tag may lie across the two.
  let tail = '';
  for await (const chunk of chunks) {
    const [first = '', ...later] = ` ${tail}${chunk}`.split(CARD);
    let open = first.slice(1);
    for (const next of later) {
      yield* activityOf(card + open, reading);
      [card, open] = ['', next];
    }
    const cut = Math.max(later.length > 0 ? 1 : 0, open.length - 300);
    [card, tail] = [card + open.slice(0, cut), open.slice(cut)];
    if (card.length > LIMITS.entrySize) throw reading.tooLarge(1, LIMITS.entrySize);
  }
  yield* activityOf(card + tail, reading);
}

function* activityOf(html: string, reading: Reading): Generator<Activity> {
  if (html.search(CARD) !== 0) return;
  // Years of Search history can share the page, and are not worth parsing.
  if (!/gemini|bard/i.test(html)) return reading.skip(SKIPPED.otherProducts);
  const elements = DomUtils.findAll(
    () => true,
    parseDocument(html, { withStartIndices: true, withEndIndices: true }).children,
  );
  const ofClass = (name: string): Element[] =>
    elements.filter((element) => element.attribs.class?.split(/\s+/).includes(name));
  const markup = (from: { startIndex: number | null }, to: { endIndex: number | null }): string =>
    html.slice(from.startIndex ?? 0, (to.endIndex ?? html.length) + 1);
  const [header] = ofClass('header-cell');
  const [content, ...notes] = ofClass('content-cell');
  if (!header || !content) {
    reading.skip(SKIPPED.malformed);
    return;
  }

  // The cell is lines parted by <br>: the prompt, any attachments, the date. The reply's markup follows.
  const lines = [{ text: '', links: [] as string[], end: 0 }];
  for (const [position, node] of content.children.entries()) {
    const line = lines.at(-1);
    const tag = DomUtils.isTag(node) ? node : undefined;
    if (line === undefined || (tag && BLOCKS.test(tag.name))) break;
    line.end = position + 1;
    if (tag?.name === 'br') lines.push({ text: '', links: [], end: position + 1 });
    else if (DomUtils.isText(node)) line.text += node.data;
    else if (tag) {
      line.text += htmlText(markup(tag, tag));
      if (tag.attribs.href ?? tag.attribs.src) line.links.push(tag.attribs.href ?? tag.attribs.src ?? '');
    }
  }
  // The last, because a prompt may quote a date of its own.
  const dateAt = lines.findLastIndex((line, position) => position > 0 && isDateLine(line.text));
  const date = lines[dateAt];
  const time = date ? parseLocalTime(date.text) : null;
  if (time === null)
    reading.warn('some dates could not be read, so those messages have no time. Export JSON instead.');
  const above = date ? lines.slice(0, dateAt) : lines;
  const isFile = (link: string): boolean => !/^[a-z]+:/i.test(link);
  let promptEnd = above.findIndex((line, position) => position > 0 && line.links.some(isFile));
  // A line such as "Attached 2 files." announces them.
  if (promptEnd > 1 && /^\D{0,30}\d+\D{0,30}[.。:]$/.test(above[promptEnd - 1]?.text.trim() ?? ''))
    promptEnd--;
  const reply = content.children[(date ?? lines.at(-1))?.end ?? 0];
  const last = content.children.at(-1);
  yield {
    product: htmlText(markup(header, header)),
    title: (promptEnd === -1 ? above : above.slice(0, promptEnd))
      .map((line) => line.text)
      .join('\n')
      .trim(),
    time,
    replies: reply && last ? [markup(reply, last)] : [],
    subtitles: [],
    links: [
      ...above.flatMap((line) => line.links),
      ...DomUtils.findAll((element) => element.name === 'a', notes).map((link) => link.attribs.href ?? ''),
    ],
    attachments: above.flatMap((line) => line.links.filter(isFile)).map(decoded),
  };
}

function decoded(link: string): string {
  try {
    return decodeURIComponent(link);
  } catch {
    return link;
  }
}
