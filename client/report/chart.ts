/**
 * Charts, as SVG that is drawn here and stretched by the browser. Their labels are HTML, so they stay legible
 * at any width. The charts of one `timeline` share their columns: a turn each, or a span of time.
 * Not Observable Plot: it needs a DOM on the server, which with d3 came to 8.6 MB of packages for these 100 lines.
 */
import { type Content, type Html, html } from './html.js';

/** The palette of styles.ts. */
export type Colour = 'grey' | 'blue' | 'violet' | 'teal' | 'amber' | 'red' | 'green';

export interface Series {
  name: string;
  colour: Colour;
  /** One for each column. */
  values: number[];
}

export interface Chart {
  title: string;
  /** In CSS pixels. */
  height: number;
  format(value: number): string;
  /** From the bottom up. */
  stack: Series[];
  /** Drawn as a dashed line, unless the values come nowhere near it. */
  limit?: { name: string; value: number };
}

/** A row of marks under the charts. */
export interface Lane {
  title: string;
  marks: { column: number; colour: Colour; text: string }[];
}

interface Timeline {
  /** The heading of each column's read-out. */
  columns: string[];
  /** A column's label on the axis. */
  tick(column: number): string;
  /** The number of the first column, so that labels fall on round numbers. */
  from?: number;
  charts: Chart[];
  lanes?: Lane[];
  /** Columns that begin a band. Every other band is shaded. */
  bands?: number[];
}

const ZOOM_ABOVE = 120;
const ZOOMED_PIXELS = 10;

/** The least of 1, 2, 5, 10, 20… times a power of ten that is at least `value`. */
function roundUp(value: number, steps = [1, 2, 5, 10]): number {
  if (value <= 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * (steps.find((step) => step * unit >= value) ?? 10);
}

export function timeline(given: Timeline): Html {
  const { columns, charts, lanes = [] } = given;
  const size = columns.length;
  const canZoom = size > ZOOM_ABOVE;
  return html`<div class="timeline" data-readout="${JSON.stringify(readout(given))}">
${canZoom && html`<label class="zoom"><input type="checkbox"> Zoom in</label>`}
<div class="scroll"><div class="rows" style="--columns:${size};--zoomed:${size * ZOOMED_PIXELS}px">
${charts.map((chart) => chartRow(chart, given))}${lanes.map((lane) => laneRow(lane, size))}
<div class="row"><div class="scale"></div><div class="axis">${ticks(given, 'fitted', size / 10)}${canZoom && ticks(given, 'zoomed', 10)}</div></div>
</div></div></div>`;
}

/** What script.ts shows beside the pointer. */
function readout({ columns, charts, lanes = [] }: Timeline): unknown {
  const series = charts.flatMap(({ stack, format }) =>
    stack.toReversed().map(({ name, colour, values }) => ({
      name,
      colour,
      values: values.map((value) => (value === 0 ? '' : format(value))),
    })),
  );
  return { columns, series, marks: lanes.flatMap(({ marks }) => marks) };
}

function chartRow({ title, height, format, stack, limit }: Chart, { columns, bands = [] }: Timeline): Html {
  const size = columns.length;
  let floor = columns.map(() => 0);
  const layers = stack.map(({ colour, values }) => {
    floor = floor.map((below, at) => below + (values[at] ?? 0));
    return { colour, tops: floor };
  });
  const highest = floor.reduce((a, b) => Math.max(a, b), 0);
  const shownLimit = limit !== undefined && limit.value <= 3 * highest ? limit : undefined;
  const top = roundUp(
    Math.max(highest, 1.02 * (shownLimit?.value ?? 0)),
    [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10],
  );
  const y = (value: number): number => Math.round(1000 * (1 - value / top));
  const steps = (values: number[]): string => values.map((value, at) => `V${y(value)}H${at + 1}`).join('');
  const levels = height >= 100 ? [top, top / 2] : [top];

  return html`<div class="heading"><h3>${title}</h3>${legend(stack, shownLimit?.name)}</div>
<div class="row" style="height:${height}px"><div class="scale">${[...levels, 0].map((level) => html`<span style="top:${y(level) / 10}%">${format(level)}</span>`)}</div>
<div class="plot"><svg viewBox="0 0 ${size} 1000" preserveAspectRatio="none" role="img" aria-label="${title}">
<path class="band" d="${bands.map((from, at) => at % 2 === 1 && `M${from} 0H${bands[at + 1] ?? size}V1000H${from}Z`)}"/>
<path class="grid" d="${levels.map((level) => `M0 ${y(level)}H${size}`)}"/>
${layers.toReversed().map(({ colour, tops }) => html`<path class="area ${colour}" d="M0 1000${steps(tops)}V1000Z"/>`)}
${shownLimit && html`<path class="limit" d="M0 ${y(shownLimit.value)}H${size}"/>`}
</svg></div></div>`;
}

function legend(all: Series[], limit: string | undefined): Content {
  const shown = all.filter(({ values }) => values.some((value) => value > 0));
  if (all.length < 2 && limit === undefined) return null;
  return html`<ul class="legend">${shown.map(
    (series) => html`<li><i class="${series.colour}"></i>${series.name}</li>`,
  )}${limit !== undefined && html`<li><i class="dashed"></i>${limit}</li>`}</ul>`;
}

function laneRow({ title, marks }: Lane, size: number): Html {
  return html`<div class="row lane"><div class="scale">${title}</div><div class="plot"><svg viewBox="0 0 ${size} 10" preserveAspectRatio="none" role="img" aria-label="${title}">${marks.map(
    ({ column, colour }) => html`<path class="mark ${colour}" d="M${column + 0.5} 2V8"/>`,
  )}</svg></div></div>`;
}

function ticks({ columns, tick, from = 0 }: Timeline, kind: string, apart: number): Html {
  const step = Math.max(1, roundUp(apart));
  const at = [...columns.keys()].filter((column) => (column + from) % step === 0);
  return html`<div class="${kind}">${at.map(
    (column) =>
      html`<span style="left:${((100 * (column + 0.5)) / columns.length).toFixed(3)}%">${tick(column)}</span>`,
  )}</div>`;
}
