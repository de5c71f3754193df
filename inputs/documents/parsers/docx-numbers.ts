/** Word stores no clause numbers, only the rules for them. Mammoth would number every run of a list from 1. */
import { DomUtils, parseDocument } from 'htmlparser2';
import { PAGE_BREAK, textRun } from './docx-xml.js';

type Element = ReturnType<typeof DomUtils.findAll>[number];

interface Level {
  start: number;
  format: string;
  /** As in `%1.%2`, where each number stands for the count at that level. */
  pattern: string;
}

interface List {
  levels: Level[];
  /** Shared by the lists of one definition, which carry on from one another unless they restart. */
  counts: (number | undefined)[];
  restarts: Map<number, number>;
}

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});
const OPENS_PAGE = new RegExp(`^(<(?!/w:p>)[^<>]*>)*${PAGE_BREAK}`);
const NO_LIST = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="0"/></w:numPr>';

/** Writes each numbered paragraph's number into its text. Bulleted lists are left to mammoth. */
export function withListNumbers(body: string, parts: Map<string, string>): string {
  const lists = listsOf(parts.get('word/numbering.xml') ?? '');
  const styles = new Map(
    elements(parts.get('word/styles.xml') ?? '', 'w:style').map((style) => [
      style.attribs['w:styleId'],
      style,
    ]),
  );
  const ofStyle = (id: string | undefined, tag: string, depth = 0): string | undefined => {
    const style = depth < 20 ? styles.get(id) : undefined;
    return style && (settingOf(style, tag) ?? ofStyle(settingOf(style, 'w:basedOn') ?? '', tag, depth + 1));
  };
  // A tracked change holds the paragraph's earlier properties inside its present ones.
  const current = body.replace(/<w:pPrChange\s[^<>]*[^/]>.*?<\/w:pPrChange>/gs, '');
  return current.replace(/<w:pPr>(.*?)<\/w:pPr>/gs, (whole, properties: string, at: number) => {
    const own = (tag: string): string | undefined =>
      new RegExp(`<${tag} w:val="([^"]*)"`).exec(properties)?.[1];
    const property = (tag: string): string | undefined => own(tag) ?? ofStyle(own('w:pStyle') ?? '', tag);
    const list = lists.get(property('w:numId') ?? '');
    const isDeleted = properties.includes('<w:del ');
    const label = list && !isDeleted && nextLabel(list, Number(property('w:ilvl') ?? 0));
    if (!label) return whole;
    // The number belongs on the page where its paragraph's text starts.
    const opensPage = OPENS_PAGE.test(current.slice(at + whole.length, at + whole.length + 2000));
    const escaped = (opensPage ? PAGE_BREAK : '') + label.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    return `<w:pPr>${properties.replace(/<w:numPr>.*?<\/w:numPr>/s, '')}${NO_LIST}</w:pPr>${textRun(`${escaped} `)}`;
  });
}

function listsOf(xml: string): Map<string | undefined, List> {
  const definitions = new Map(
    elements(xml, 'w:abstractNum').map((definition) => [
      definition.attribs['w:abstractNumId'],
      { definition, counts: [] },
    ]),
  );
  const lists = new Map<string | undefined, List>();
  for (const list of elements(xml, 'w:num')) {
    const shared = definitions.get(settingOf(list, 'w:abstractNumId'));
    if (shared === undefined) continue;
    const levels: Level[] = [];
    for (const level of DomUtils.getElementsByTagName('w:lvl', [shared.definition, list])) {
      levels[Number(level.attribs['w:ilvl'])] = {
        start: Number(settingOf(level, 'w:start') ?? 0),
        format: settingOf(level, 'w:numFmt') ?? 'decimal',
        pattern: settingOf(level, 'w:lvlText') ?? '',
      };
    }
    const restarts = new Map<number, number>();
    for (const override of DomUtils.getElementsByTagName('w:lvlOverride', list)) {
      const start = settingOf(override, 'w:startOverride');
      if (start !== undefined) restarts.set(Number(override.attribs['w:ilvl']), Number(start));
    }
    lists.set(list.attribs['w:numId'], { levels, counts: shared.counts, restarts });
  }
  return lists;
}

function nextLabel({ levels, counts, restarts }: List, depth: number): string | undefined {
  const level = levels[depth];
  if (level === undefined || level.format === 'bullet') return undefined;
  counts[depth] = restarts.get(depth) ?? (counts[depth] ?? level.start - 1) + 1;
  counts.length = depth + 1;
  restarts.delete(depth);
  return level.pattern.replace(/%(\d)/g, (_, digit: string) => {
    const { start = 1, format = 'decimal' } = levels[Number(digit) - 1] ?? {};
    return numeral(counts[Number(digit) - 1] ?? start, format);
  });
}

function numeral(count: number, format: string): string {
  let text = format === 'none' ? '' : String(count).padStart(format === 'decimalZero' ? 2 : 1, '0');
  // After z, Word goes on with aa, bb and so on.
  if (format.endsWith('Letter') && count > 0)
    text = String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));
  if (format.endsWith('Roman') && count > 0) {
    let left = count;
    text = '';
    for (const [letters, value] of ROMAN) {
      text += letters.repeat(Math.floor(left / value));
      left %= value;
    }
  }
  return format.startsWith('upper') ? text.toUpperCase() : text;
}

function elements(xml: string, tag: string): Element[] {
  return DomUtils.getElementsByTagName(tag, parseDocument(xml, { xmlMode: true }));
}

function settingOf(element: Element, tag: string): string | undefined {
  return DomUtils.getElementsByTagName(tag, element, true, 1)[0]?.attribs['w:val'];
}
