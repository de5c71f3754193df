/** Reads and rewrites the parts of Word's XML that mammoth passes over. */
import { Parser } from 'htmlparser2';

/** A noncharacter, so no document holds it. It stands in the text where a page ends. */
export const PAGE_BREAK = '\ufdd0';

/** Word notes where each page ended when the file was saved. Other programs write only the breaks that were typed. */
export function withPageBreaks(xml: string): string {
  return xml.replace(
    /<w:lastRenderedPageBreak\s*\/>|<w:br\s[^<>]*w:type="page"[^<>]*\/>/g,
    `<w:t>${PAGE_BREAK}</w:t>`,
  );
}

const OPERATORS: Record<string, string> = { num: '', den: '/', sup: '^', sub: '_', rad: '√' };

/** Writes each equation on one line, as in `(a)/(b)`. */
export function withEquations(xml: string): string {
  return xml.replace(/<m:(oMathPara|oMath)(?:\s[^<>]*)?>(.*?)<\/m:\1>/gs, (_, _tag, equation: string) => {
    const text = equation
      .replace(/<m:(num|den|sup|sub|rad)>/g, (_, part: string) => `${OPERATORS[part]}(`)
      .replace(/<\/m:(num|den|sup|sub|rad)>/g, ')')
      .replace(/<m:chr m:val="([^"]*)"\s*\/>/g, '$1')
      .replace(/<[^<>]*>/g, '');
    return textRun(text);
  });
}

export function textRun(escaped: string): string {
  return `<w:r><w:t xml:space="preserve">${escaped}</w:t></w:r>`;
}

/** The text of each paragraph of a header, a footer or a diagram. A bare page number is left out. */
export function paragraphsOf(xml: string): string[] {
  let text = '';
  let inText = false;
  new Parser(
    {
      onopentag(tag) {
        inText = tag.endsWith(':t');
        if (/:(p|br)$/.test(tag)) text += '\n';
        else if (/:p?tab$/.test(tag)) text += '\t';
      },
      ontext(more) {
        if (inText) text += more;
      },
      onclosetag() {
        inText = false;
      },
    },
    { xmlMode: true },
  ).end(xml);
  const lines = text.split('\n').map((line) => line.trim());
  return lines.filter((line) => !/^\d{0,3}$/.test(line));
}
