// Not chrono-node: in any of ten of its locales, it read only 4 of 7 dates in Takeout's formats correctly.
const LOCALES = 'en de fr es it pt nl pl sv da nb fi cs ro hu tr el ru uk id'.split(' ');
/** Hours east of UTC. CST is the American zone; IST, which has three meanings, is left out. */
const ZONES: Record<string, number | undefined> = {
  ...{ UTC: 0, GMT: 0, WET: 0, WEZ: 0, BST: 1, WEST: 1, CET: 1, MEZ: 1, WAT: 1, CEST: 2, MESZ: 2 },
  ...{ EET: 2, OEZ: 2, SAST: 2, CAT: 2, EEST: 3, OESZ: 3, MSK: 3, EAT: 3, PKT: 5, ICT: 7, WIB: 7 },
  ...{ HKT: 8, SGT: 8, PHT: 8, AWST: 8, JST: 9, KST: 9, ACST: 9.5, AEST: 10, ACDT: 10.5, AEDT: 11 },
  ...{ NZST: 12, NZDT: 13, BRT: -3, ART: -3, ADT: -3, EDT: -4, EST: -5, CDT: -5, COT: -5, CST: -6 },
  ...{ MDT: -6, MST: -7, PDT: -7, PST: -8, AKDT: -8, AKST: -9, HST: -10 },
};
const LONGEST_LINE = 70;
const CLOCK = /(\d{1,2})[:.](\d\d)[:.](\d\d)(?!\d)(?!.*\d[:.]\d\d[:.]\d\d)/;
const ZONE = /(?:(?:GMT|UTC)\s?([+−-])(\d\d?)(?::?(\d\d))?|\b([A-Z]{2,5}))$/;

export function isDateLine(text: string): boolean {
  const line = text.trim();
  return line.length <= LONGEST_LINE && /(?<!\d)20\d\d(?!\d)/.test(line) && CLOCK.test(line);
}

/** A time as Google Takeout prints it, such as "5. Jan. 2026, 15:04:05 MEZ". Null rather than a guess. */
export function parseLocalTime(text: string): string | null {
  const line = text.replace(/\s+/g, ' ').trim();
  const clock = line.length <= LONGEST_LINE && CLOCK.exec(line);
  const zone = ZONE.exec(line);
  const date = clock && parseDate(line.slice(0, clock.index));
  if (!clock || !zone || !date) return null;
  const offset = zone[4]
    ? ZONES[zone[4]]
    : (zone[1] === '+' ? 1 : -1) * (Number(zone[2]) + Number(zone[3] ?? 0) / 60);
  if (offset === undefined) return null;
  let hour = Number(clock[1]);
  if (/(?<!\p{L})(p\.? ?m|μ\.μ)(?!\p{L})|下午|晚上|午後|오후/iu.test(line)) hour = (hour % 12) + 12;
  else if (/(?<!\p{L})(a\.? ?m|π\.μ)(?!\p{L})|上午|凌晨|午前|오전/iu.test(line)) hour %= 12;
  const { year, month, day } = date;
  if (year > 9999 || month < 1 || month > 12 || day < 1 || day > 31) return null;
  const local = Date.UTC(year, month - 1, day, hour, Number(clock[2]), Number(clock[3]));
  return new Date(local - offset * 3_600_000).toISOString();
}

function parseDate(text: string): { year: number; month: number; day: number } | undefined {
  const [a, b, c] = (text.match(/\d+/g) ?? []).map(Number);
  if (a === undefined || b === undefined) return undefined;
  if (c !== undefined) {
    if (a > 31) return { year: a, month: b, day: c };
    // Takeout spells out the month in American English, so the day comes first unless it cannot.
    return b > 12 ? { year: c, month: a, day: b } : { year: c, month: b, day: a };
  }
  const month = wordsOf(text)
    .map((word) => months().get(word))
    .find((number) => number !== undefined);
  return month === undefined ? undefined : { year: Math.max(a, b), month, day: Math.min(a, b) };
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/\p{L}{3,}/gu) ?? [];
}

let monthNumbers: Map<string, number> | undefined;

function months(): Map<string, number> {
  if (monthNumbers) return monthNumbers;
  monthNumbers = new Map([['sep', 9]]);
  for (const locale of LOCALES.toReversed()) {
    for (const style of ['short', 'long'] as const) {
      const format = new Intl.DateTimeFormat(locale, { day: 'numeric', month: style, timeZone: 'UTC' });
      for (let month = 1; month <= 12; month++) {
        for (const word of wordsOf(format.format(Date.UTC(2020, month - 1, 15))))
          monthNumbers.set(word, month);
      }
    }
  }
  return monthNumbers;
}
