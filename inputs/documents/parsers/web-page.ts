import { isUtf8 } from 'node:buffer';
import { DomUtils, parseDocument } from 'htmlparser2';
import iconv from 'iconv-lite';
import { decodeText, isUnicode } from '../../../core/text/decode.js';
import type { Parser } from '../types.js';
import { markupText } from './markup.js';
import { Refused } from './parts.js';

type Element = ReturnType<typeof DomUtils.findAll>[number];
type Page = ReturnType<typeof parseDocument>;

const NOT_TEXT = /^(script|style|title|template|svg|iframe|datalist|annotation(-xml)?|audio|video|canvas)$/;
const HIDDEN_STYLE = /(^|;)\s*(display\s*:\s*none|visibility\s*:\s*hidden)/i;
const NAVIGATION_ROLE = /^(navigation|menu|menubar|search)$/;
const COOKIE_NOTICE = /\bcookie[-_]?(banner|bar|consent|notice)\b/i;
/** Parts that are navigation only if they are mostly links: an invoice's footer holds its bank details. */
const MARGIN =
  /\b(header|footer|aside|banner|contentinfo|nav(bar|igation)?|menu|breadcrumbs?|sidebar|pagination)\b/i;

export const parseWebPage: Parser = async ({ bytes, encoding }) => {
  const page = parseDocument(decodePage(Buffer.from(bytes), encoding), { recognizeSelfClosing: true });
  const [title] = DomUtils.findAll(
    ({ name, parent }) => name === 'title' && !isIn(parent, 'svg'),
    page.children,
  );
  const isDrawn = DomUtils.existsOne(({ name }) => /^(img|script|iframe|frame)$/.test(name), page.children);
  remove(page, (element) => NOT_TEXT.test(element.name) || (isHidden(element) && !holdsMain(element)));
  const length = lengthOf([page]);
  // What stands in for scripts is the content only where there is little else, as on a forum that scripts draw.
  remove(page, (element) => element.name === 'noscript' && 2 * lengthOf([element]) < length);
  remove(page, (element) => isNavigation(element, length));
  showFormValues(page);
  const text = markupText(DomUtils.getOuterHTML(page, { encodeEntities: 'utf8' }));
  if (text === '' && isDrawn)
    throw new Refused('a web page with no text, only pictures or scripts', 'Print it to PDF from a browser.');
  const heading = title ? DomUtils.textContent(title).trim().replace(/\s+/g, ' ') : '';
  return [{ text: text.includes(heading) ? text : `${heading}\n\n${text}`.trim() }];
};

/** A browser saves a page as UTF-8 without always changing the encoding that the page declares. */
function decodePage(bytes: Buffer, named: string | undefined): string {
  const declared = /<meta[^<>]+charset\s*=\s*["']?([\w-]+)/i.exec(bytes.toString('latin1', 0, 16_384))?.[1];
  // On the web, Latin-1 means Windows-1252.
  const encoding = named ?? declared?.replace(/^(iso-8859-1|latin1|(us-)?ascii)$/i, 'windows-1252') ?? '';
  const isUtf16 = bytes.subarray(0, 8).includes(0);
  if (!isUtf16 && isUtf8(bytes)) return iconv.decode(bytes, 'utf-8');
  if (iconv.encodingExists(encoding) && isUtf16 === (isUnicode(encoding) && !/8$/.test(encoding)))
    return iconv.decode(bytes, encoding);
  try {
    return decodeText(bytes);
  } catch {
    throw new Refused('not UTF-8, and its encoding cannot be detected', 'Name its encoding with --encoding.');
  }
}

function remove(page: Page, test: (element: Element) => boolean): void {
  for (const element of DomUtils.findAll(test, page.children)) DomUtils.removeElement(element);
}

function isIn(parent: Element['parent'], name: string): boolean {
  return parent !== null && DomUtils.isTag(parent) && parent.name === name;
}

/** Some pages hide their whole body until a script has run. */
function isHidden({ name, attribs }: Element): boolean {
  if (name === 'html' || name === 'body') return false;
  return ('hidden' in attribs && attribs.hidden !== 'until-found') || HIDDEN_STYLE.test(attribs.style ?? '');
}

function holdsMain(element: Element): boolean {
  return DomUtils.existsOne(({ name, attribs }) => name === 'main' || attribs.role === 'main', [element]);
}

function isNavigation(element: Element, pageLength: number): boolean {
  const { name, attribs } = element;
  const labels = `${name} ${attribs.role ?? ''} ${attribs.id ?? ''} ${attribs.class ?? ''}`;
  const isDeclared = name === 'nav' || NAVIGATION_ROLE.test(attribs.role ?? '');
  if (!isDeclared && !MARGIN.test(labels) && !COOKIE_NOTICE.test(labels)) return false;
  if (holdsMain(element)) return false;
  const length = lengthOf([element]);
  const isLinks = 2 * lengthOf(DomUtils.getElementsByTagName('a', element)) > length;
  // A tag that was left open, or a class such as "has-sidebar", can wrap the whole of the content.
  const isSmall = 2 * length < pageLength;
  if (isDeclared) return isSmall || isLinks;
  if (COOKIE_NOTICE.test(labels)) return isSmall;
  const isHeadline = DomUtils.existsOne((inner) => inner.name === 'h1', [element]);
  return isLinks && length < 0.9 * pageLength && !isHeadline && !/^(a|span|h\d|p|t[dhr])$/.test(name);
}

function lengthOf(nodes: (Element | Page)[]): number {
  return DomUtils.textContent(nodes).replace(/\s+/g, '').length;
}

/** A saved form's answers are in attributes, which have no text of their own. */
function showFormValues(page: Page): void {
  remove(page, ({ name, attribs }) => name === 'option' && !('selected' in attribs));
  for (const input of DomUtils.getElementsByTagName('input', page)) {
    const { type = 'text', value = '', checked } = input.attribs;
    if (/^(hidden|password|submit|button|reset|image|search)$/i.test(type)) continue;
    const isChoice = /^(checkbox|radio)$/i.test(type);
    const shown = isChoice ? `[${checked === undefined ? ' ' : 'x'}]` : value;
    const [text] = parseDocument(` ${shown} `, { decodeEntities: false }).children;
    if (text) DomUtils.replaceElement(input, text);
  }
}
