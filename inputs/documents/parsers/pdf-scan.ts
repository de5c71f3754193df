import { getResolvedPDFJS } from 'unpdf';
import type { PdfPage } from './pdf-spans.js';

/** A scanner's stamp, a fax header or a page number is shorter than this. */
const STAMP_LENGTH = 200;
const PICTURE_SHARE = 0.4;
/** Lettering that was turned into outlines takes at least this many paths, which a border or a rule does not. */
const OUTLINE_PATHS = 20;

/** Whether a page shows something that its text lacks, so that the model must see the page itself. */
export async function isScan(page: PdfPage, text: string): Promise<boolean> {
  // A font with no table of its characters gives private-use or control characters.
  const garbled = text.match(/[\p{Co}\ufffd]/gu)?.length ?? 0;
  if (garbled > 0.2 * text.length) return true;
  if (text.length >= STAMP_LENGTH) return false;
  const { pictureShare, paths } = await drawingOf(page);
  return text === '' ? pictureShare > 0 || paths >= OUTLINE_PATHS : pictureShare >= PICTURE_SHARE;
}

async function drawingOf(page: PdfPage): Promise<{ pictureShare: number; paths: number }> {
  const { OPS } = await getResolvedPDFJS();
  const pictures = [OPS.paintImageXObject, OPS.paintInlineImageXObject, OPS.paintImageMaskXObject];
  const { fnArray, argsArray } = await page.getOperatorList();
  page.cleanup();
  // A picture fills the unit square, so its area is the determinant of the transformation in force.
  const determinant = (matrix: ArrayLike<number> | null): number => {
    const [a = 1, b = 0, c = 0, d = 1] = Array.from(matrix ?? []);
    return Math.abs(a * d - b * c);
  };
  const saved: number[] = [];
  let [scale, area, paths] = [1, 0, 0];
  for (const [position, operator] of fnArray.entries()) {
    if (operator === OPS.save || operator === OPS.paintFormXObjectBegin) saved.push(scale);
    if (operator === OPS.restore || operator === OPS.paintFormXObjectEnd) scale = saved.pop() ?? 1;
    if (operator === OPS.transform) scale *= determinant(argsArray[position]);
    if (operator === OPS.paintFormXObjectBegin) scale *= determinant(argsArray[position][0]);
    if (operator === OPS.constructPath) paths++;
    if (pictures.includes(operator)) area += scale;
  }
  const { width, height } = page.getViewport({ scale: 1 });
  return { pictureShare: area / (width * height), paths };
}
