/** The headings and `Name: value` fields of Markdown or plain text. Items and checks read them the same way. */

export interface Line {
  number: number;
  /** Trimmed, unless it is code. A fence's own line is empty. */
  text: string;
  raw: string;
  indent: number;
  code: boolean;
  heading?: { level: number; title: string };
  /** `Name: value`, perhaps in bold or in a list. `value` is only what this line has of it. */
  field?: Field;
}

export interface Field {
  name: string;
  value: string;
}

const FIELD = /^(?:[-*+] |\d+[.)] )?(\*\*|__|)(\p{L}[\p{L}\d _./()'-]{0,40}?)(?::\1|\1:)(?:\s+(.*))?$/u;
const RULE = /^([-*_])\1{2,}$/;

export function outlineOf(text: string): Line[] {
  let fence: string | undefined;
  return text.split(/\r?\n/).map((raw, index): Line => {
    const line = { number: index + 1, text: raw.trim(), raw, indent: raw.search(/\S|$/) };
    const mark = /^(`{3,}(?=[^`]*$)|~{3,})/.exec(line.text)?.[1];
    if (fence !== undefined || mark !== undefined) {
      const isFence = fence === undefined || mark?.startsWith(fence) === true;
      if (isFence) fence = fence === undefined ? mark : undefined;
      return { ...line, text: isFence ? '' : raw, code: true };
    }
    const [, hashes, title = ''] = /^(#{1,6})\s+(.*)$/.exec(line.text) ?? [];
    if (hashes !== undefined) return { ...line, code: false, heading: { level: hashes.length, title } };
    const [, , name, value = ''] = FIELD.exec(line.text) ?? [];
    return { ...line, code: false, ...(name !== undefined && { field: { name, value } }) };
  });
}

export function isListEntry({ code, text }: Line): boolean {
  return !code && /^([-*+]|\d+[.)]) /.test(text);
}

/** The lines below a heading, down to the next one that is not part of it. */
export function sectionAt(lines: readonly Line[], start: Line): Line[] {
  const from = lines.indexOf(start) + 1;
  let end = from;
  while (end < lines.length && (lines[end]?.heading?.level ?? 7) > (start.heading?.level ?? 0)) end++;
  return lines.slice(from, end);
}

/** Each `Name: value`, with all of its value. */
export function fieldsIn(lines: readonly Line[]): Field[] {
  return lines.flatMap((line, at) => {
    if (line.field === undefined) return [];
    let end = at + 1;
    while (end < lines.length && continues(line, lines[end - 1] as Line, lines[end] as Line)) end++;
    const value = `${line.field.value}\n${textOf(lines.slice(at + 1, end))}`.trim();
    return [{ name: line.field.name, value }];
  });
}

/** The text under each heading, as a field of that name. */
export function sectionsIn(lines: readonly Line[]): Field[] {
  return lines.flatMap((line) =>
    line.heading ? [{ name: line.heading.title, value: textOf(sectionAt(lines, line)).trim() }] : [],
  );
}

/** A value takes in the rest of its paragraph and what is indented below it. A bare `Name:` takes what follows. */
function continues(start: Line, before: Line, line: Line): boolean {
  if (line.code ? before.code : line.text === '') return true;
  if (line.heading !== undefined || RULE.test(line.text)) return false;
  if (line.indent > start.indent) return true;
  const isBare = start.field?.value === '';
  if (isListEntry(line)) return isBare && !isListEntry(start);
  return line.field === undefined && (isBare || (!line.code && before.text !== ''));
}

/** Without fences, and without the indentation that all the lines share. */
function textOf(lines: readonly Line[]): string {
  const shared = lines.reduce(
    (least, { text, indent }) => (text ? Math.min(least, indent) : least),
    Infinity,
  );
  return lines.map(({ text, raw }) => (text === '' ? '' : raw.slice(shared).trimEnd())).join('\n');
}

/** `Spec basis`, `spec_basis` and `**Spec-Basis:**` are one name. */
export function keyOf(name: string): string {
  return name
    .toLowerCase()
    .replace(/[\s_*:-]+/g, ' ')
    .trim()
    .replaceAll(' ', '_');
}

export function sameName(a: string, b: string): boolean {
  return keyOf(a) === keyOf(b);
}
