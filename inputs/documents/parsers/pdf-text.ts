import type { Line } from './pdf-layout.js';

/** Type this many times the size of the body is a heading, of the first level or the second. */
const TITLE = 1.6;
const HEADING = 1.15;
const HEADING_LENGTH = 120;

/** Each page's text, with its headings marked as in Markdown and an empty line between paragraphs. */
export function pageTexts(pages: Line[][]): string[] {
  const bodySize = commonestSize(pages.flat());
  const texts = pages.map((lines) => {
    const steps = lines.map((line, position) => line.y - (lines[position - 1]?.y ?? line.y));
    const downwards = steps.filter((step) => step > 0).sort((a, b) => a - b);
    const leading = downwards[Math.floor(downwards.length / 3)] ?? 0;
    return lines
      .map((line, position) => {
        const isNewParagraph = (steps[position] ?? 0) > Math.min(1.3 * leading, 2.6 * line.size);
        return `${isNewParagraph ? '\n' : ''}${headingMark(line, bodySize)}${line.text}`;
      })
      .join('\n');
  });
  return withWholeWords(texts).map((text) => text.replace(/[^\P{Cc}\t\n]/gu, '\ufffd').toWellFormed());
}

function commonestSize(lines: Line[]): number {
  const lengths = new Map<number, number>();
  for (const { size, text } of lines)
    lengths.set(Math.round(size), (lengths.get(Math.round(size)) ?? 0) + text.length);
  return [...lengths].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 0;
}

function headingMark({ text, size }: Line, bodySize: number): string {
  if (size < HEADING * bodySize || text.length > HEADING_LENGTH || !/\p{L}/u.test(text)) return '';
  return size >= TITLE * bodySize ? '# ' : '## ';
}

/** Mends a word broken at a line's end only if the document also has it whole, since "well-known" keeps its hyphen. */
function withWholeWords(texts: string[]): string[] {
  const words = new Set(texts.flatMap((text) => text.toLowerCase().match(/\p{L}+/gu) ?? []));
  return texts.map((text) =>
    text.replace(/(?<!\p{L})(\p{L}+)([-\u00ad])\n(\p{Ll}+)/gu, (broken, start, hyphen, end) =>
      hyphen === '\u00ad' || words.has(`${start}${end}`.toLowerCase()) ? start + end : broken,
    ),
  );
}
