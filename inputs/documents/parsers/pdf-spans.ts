import { type getDocumentProxy, getResolvedPDFJS } from 'unpdf';

export type PdfPage = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>['getPage']>>;

/** A piece of text on one baseline. Its place is measured along its own direction, with `y` growing downwards. */
export interface Span {
  text: string;
  left: number;
  right: number;
  y: number;
  size: number;
  /** In degrees. Text at each angle is laid out by itself. */
  angle: number;
  /** Its turn in the drawing of the page. */
  order: number;
}

/** The fields of pdf.js's annotations that hold what someone typed. */
interface Annotation {
  subtype: string;
  rect: [number, number, number, number];
  hidden?: boolean;
  checkBox?: boolean;
  radioButton?: boolean;
  exportValue?: string;
  buttonValue?: string;
  fieldValue?: string | string[] | null;
  contentsObj?: { str: string };
}

const FIELD_SIZE = 10;

/** The text of a page in the order drawn, then the values of its form fields and its comments. */
export async function spansOf(page: PdfPage): Promise<Span[]> {
  const { Util } = await getResolvedPDFJS();
  const { transform: view } = page.getViewport({ scale: 1 });
  const spans: Span[] = [];
  const drawn = new Set<string>();
  const add = (text: string, matrix: number[], length: number, vertical = false): void => {
    const [a, b, c, d, x, y] = Util.transform(view, matrix);
    const turn = Math.atan2(b, a) + (vertical ? Math.PI / 2 : 0);
    const left = x * Math.cos(turn) + y * Math.sin(turn);
    const baseline = y * Math.cos(turn) - x * Math.sin(turn);
    // Some programs make bold type by drawing the same text twice.
    const key = `${Math.round(left)} ${Math.round(baseline)} ${text}`;
    if (!/\S/.test(text) || drawn.has(key)) return;
    drawn.add(key);
    const angle = (Math.round((turn * 12) / Math.PI) * 15 + 360) % 360;
    spans.push({
      text,
      left,
      right: left + length,
      y: baseline,
      size: Math.hypot(c, d) || 1,
      angle,
      order: spans.length,
    });
  };
  for (const item of (await page.getTextContent()).items) {
    if (!('str' in item)) continue;
    const vertical = item.dir === 'ttb';
    add(item.str, item.transform, vertical ? item.height : item.width, vertical);
  }
  for (const annotation of (await page.getAnnotations()) as Annotation[]) {
    const [left, bottom, right, top] = annotation.rect;
    const baseline = Math.max(top - 1.5 * FIELD_SIZE, (top + bottom) / 2 - FIELD_SIZE / 3);
    const text = typedIn(annotation).replace(/\r\n?/g, '\n');
    add(text, [FIELD_SIZE, 0, 0, FIELD_SIZE, left, baseline], right - left);
  }
  return spans;
}

function typedIn(annotation: Annotation): string {
  const { subtype, hidden, checkBox, radioButton, exportValue, buttonValue, fieldValue, contentsObj } =
    annotation;
  // A pop-up repeats the comment that it belongs to.
  if (hidden || subtype === 'Link' || subtype === 'Popup') return '';
  if (checkBox || radioButton) return fieldValue === (exportValue ?? buttonValue) ? '[x]' : '[ ]';
  if (subtype === 'Widget') return [fieldValue ?? ''].flat().join(', ');
  const comment = contentsObj?.str.trim() ?? '';
  return subtype === 'FreeText' || comment === '' ? comment : `[Comment: ${comment}]`;
}
