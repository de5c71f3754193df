import { compile, type FormatCallback } from 'html-to-text';
import { DomUtils } from 'htmlparser2';

type Element = ReturnType<typeof DomUtils.findAll>[number];

const PARAGRAPH = { leadingLineBreaks: 2, trailingLineBreaks: 2 };
const BLOCKS =
  'address caption center dd details dl dt fieldset figcaption figure legend summary textarea'.split(' ');
const LAYOUT = /^(table|h[1-6]|pre)$/;

const heading: FormatCallback = (element, walk, builder) => {
  builder.openBlock(PARAGRAPH);
  walk(element.children, builder);
  const mark = '#'.repeat(Number(element.name?.[1]));
  builder.closeBlock({ ...PARAGRAPH, blockTransform: (text) => text.trim() && `${mark} ${inOneLine(text)}` });
};

/** The library's own tables pad and wrap their cells, which would break a sentence apart. */
const row: FormatCallback = (element, walk, builder) => {
  const cells = (element as unknown as Element).children.filter(DomUtils.isTag);
  // Old pages and emails lay out whole articles in a table's cells.
  const isLayout = cells.length < 2 || DomUtils.existsOne(({ name }) => LAYOUT.test(name), cells);
  builder.openBlock({ leadingLineBreaks: 1 });
  for (const [position, cell] of element.children.filter(({ type }) => type === 'tag').entries()) {
    builder.openBlock({ leadingLineBreaks: 1 });
    walk([cell], builder);
    const spanned = ' |'.repeat(Math.min(Math.max(Number(cell.attribs?.colspan) || 1, 1), 50) - 1);
    const asCell = (text: string): string => `${position === 0 ? '| ' : ''}${text} |${spanned}`;
    builder.closeBlock({ trailingLineBreaks: 1, blockTransform: isLayout ? undefined : asCell });
  }
  builder.closeBlock({ trailingLineBreaks: 1, blockTransform: isLayout ? undefined : inOneLine });
};

function inOneLine(text: string): string {
  return text.trim().replace(/\s+/g, ' ');
}

const convert = compile({
  wordwrap: false,
  whitespaceCharacters: ' \t\r\n\f\u00a0',
  baseElements: { selectors: [] },
  limits: { maxInputLength: Number.MAX_SAFE_INTEGER },
  formatters: { heading, row },
  selectors: [
    { selector: 'a', format: 'inline' },
    { selector: 'img', format: 'skip' },
    { selector: 'hr', format: 'block' },
    ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, format: 'heading' })),
    { selector: 'tr', format: 'row' },
    { selector: 'ul', options: { itemPrefix: '- ' } },
    ...BLOCKS.map((selector) => ({ selector, format: 'block' })),
  ],
});

/** The text of some HTML, with its headings, lists and tables marked as in Markdown. */
export function markupText(html: string): string {
  // Ten to the power of three must not become 103.
  return convert(html.replace(/(?<=\d)<sup>(?=[-−]?\d)/g, '^<sup>'))
    .replaceAll('\u00ad', '')
    .replace(/(?<![ \t])[ \t]+$/gm, '')
    .replace(/\n{3,}/g, '\n\n')
    .replace(/(?<=\|\n)\n(?=\| )/g, '')
    .replace(/^( *(?:-|\d+\.))\n+ +/gm, '$1 ')
    .trim();
}
