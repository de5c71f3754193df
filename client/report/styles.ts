/** A class such as `red` sets `--colour`, which has a light and a dark value. */
export const STYLES = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --text: #1b2230; --faint: #5f6b7c; --rule: #e1e5eb; --shade: #1b22300d;
  --grey: #aab3c0; --blue: #3b74d9; --violet: #9563d6; --teal: #2fb3a8; --amber: #efb247; --red: #d6455a;
  --green: #23864b; --ink: #1b2230; --scale: 96px;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1319; --card: #181d26; --text: #e3e8ef; --faint: #97a3b4; --rule: #2b3340; --shade: #ffffff0d;
    --grey: #566173; --blue: #5b92f0; --violet: #ab82e8; --teal: #2fa89e; --amber: #d9a040; --red: #f0697c;
    --green: #55c181; --ink: #e3e8ef;
  }
}
.grey { --colour: var(--grey) } .blue { --colour: var(--blue) } .violet { --colour: var(--violet) }
.teal { --colour: var(--teal) } .amber { --colour: var(--amber) } .red { --colour: var(--red) }
.green { --colour: var(--green) }
.good { color: var(--green) } .bad { color: var(--red) } .faint { color: var(--faint) }

* { box-sizing: border-box }
[hidden] { display: none !important }
body { margin: 0 auto; padding: 32px 24px; max-width: 1240px; background: var(--page); color: var(--text);
  font: 14px/1.5 system-ui, -apple-system, "Segoe UI", sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 26px; line-height: 1.25 }
h2 { margin: 0; font-size: 17px }
h3 { margin: 0; font-size: 13px }
p { margin: 4px 0 }
a { color: var(--blue); text-decoration: none } a:hover { text-decoration: underline }
code, pre { font: 12.5px/1.5 ui-monospace, "SF Mono", Menlo, Consolas, monospace }
pre { margin: 0; white-space: pre-wrap; tab-size: 4 }
header p, footer, .lead { color: var(--faint) }
footer { margin-top: 20px; font-size: 12px }
.lead code { display: inline-block }
.lead { margin: 2px 0 12px; max-width: 125ch }
.state { margin-left: 8px; padding: 2px 10px; border-radius: 99px; vertical-align: middle; font-size: 13px;
  white-space: nowrap; background: color-mix(in srgb, var(--colour) 22%, transparent) }
section, .figures > div, .reason { background: var(--card); border: 1px solid var(--rule); border-radius: 10px }
section { margin-top: 16px; padding: 18px 20px }
.reason { margin-top: 16px; padding: 10px 16px; border-left: 4px solid var(--colour); white-space: pre-wrap }

.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px; margin: 16px 0 0 }
.figures > div { padding: 12px 16px }
.figures dt, .figures .note { color: var(--faint); font-size: 12px; font-weight: 400 }
.figures dd { margin: 0; font-size: 24px; font-weight: 600; font-variant-numeric: tabular-nums }

.table { max-height: 420px; overflow: auto }
table { width: 100%; border-collapse: collapse }
th, td { padding: 6px 16px 6px 0; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: top }
td { overflow-wrap: break-word; max-width: 60ch }
tr:last-child td { border-bottom: 0 }
th { position: sticky; top: 0; background: var(--card); color: var(--faint); font-size: 12px; font-weight: 500;
  white-space: nowrap }
.number { width: 1%; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }

.timeline { container-type: inline-size }
.zoom { display: block; width: fit-content; margin-left: auto; color: var(--faint); cursor: pointer }
.scroll { overflow-x: auto; overflow-y: hidden }
.rows { padding-right: 16px }
.timeline:has(:checked) .rows { min-width: calc(var(--zoomed) + var(--scale)) }
.timeline:has(:checked) .fitted, .timeline:not(:has(:checked)) .zoomed { display: none }
.heading { position: sticky; left: 0; width: 100cqw; max-width: 100%; display: flex; flex-wrap: wrap; gap: 2px 20px;
  align-items: baseline; padding: 14px 0 12px }
.legend { display: flex; flex-wrap: wrap; gap: 0 14px; margin: 0; padding: 0; list-style: none; font-size: 12px;
  color: var(--faint) }
i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; background: var(--colour) }
i.dashed { width: 14px; height: 2px; vertical-align: middle; border-top: 2px dashed var(--faint) }
.row { display: flex }
.scale { position: sticky; left: 0; z-index: 1; flex: 0 0 var(--scale); padding-right: 10px; background: var(--card);
  text-align: right; color: var(--faint); font-size: 11px; white-space: nowrap }
.row:last-child .scale { background: none }
.scale span { position: absolute; right: 10px; transform: translateY(-50%) }
.plot, .axis { position: relative; flex: 1; min-width: 0 }
.plot { border-bottom: 1px solid var(--rule); cursor: crosshair }
.plot svg { position: absolute; width: 100%; height: 100%; overflow: visible }
.plot::before, .plot::after { content: ""; position: absolute; z-index: 1; top: 0; bottom: 0; pointer-events: none;
  width: max(1px, 100% / var(--columns)) }
.plot::before { left: calc(100% * var(--pointed, 0) / var(--columns)); background: var(--ink); opacity: 0 }
.pointing .plot::before { opacity: .2 }
.choosing .plot::after { left: calc(100% * var(--chosen) / var(--columns)); background: var(--ink);
  opacity: .4 }
.row:not(.lane) + .lane { margin-top: 14px }
.lane { height: 22px; line-height: 22px }
.axis { height: 24px; color: var(--faint); font-size: 11px }
.axis span { position: absolute; top: 4px; transform: translateX(-50%); white-space: nowrap }
path { vector-effect: non-scaling-stroke }
.band { fill: var(--shade) }
.grid { stroke: var(--rule) }
.area { fill: var(--colour) }
.limit { stroke: var(--faint); stroke-dasharray: 5 4 }
.mark { stroke: var(--colour); stroke-width: 3 }
.readout { position: fixed; z-index: 2; max-width: 340px; padding: 8px 12px; pointer-events: none; font-size: 12px;
  background: var(--card); border: 1px solid var(--rule); border-radius: 8px; box-shadow: 0 4px 16px #0003 }
.readout div { display: flex; align-items: baseline } .readout i { flex: none }
.readout span { margin-left: auto; padding-left: 16px; font-variant-numeric: tabular-nums }

time { white-space: nowrap; font-variant-numeric: tabular-nums }
.shares { display: flex; gap: 2px; margin: 10px 0 8px }
.shares i { min-width: 3px; height: 18px; margin: 0 }
.legend b { color: var(--text) }

.bars { display: grid; grid-template-columns: fit-content(40%) 1fr auto auto; gap: 6px 12px; align-items: center }
.bars i { display: block; min-width: 2px; height: 18px; margin: 0 }
.bars b, .bars small { text-align: right; font-variant-numeric: tabular-nums }
.bars small, .quotes small, .quotes blockquote { color: var(--faint) }
.answer { max-width: 90ch; font-size: 15px; white-space: pre-wrap }
.citation { margin-left: 2px; padding: 0 5px; border-radius: 4px; background: var(--shade); font-size: 12px }
.quotes { margin: 12px 0 0; padding-left: 28px; max-width: 100ch; font-size: 13px }
.quotes li { padding: 3px 6px; scroll-margin: 40vh }
.quotes li:target { background: color-mix(in srgb, var(--amber) 25%, transparent); border-radius: 4px }
.quotes blockquote { margin: 2px 0; padding-left: 10px; border-left: 2px solid var(--rule) }
summary { margin-top: 20px; font-size: 17px; font-weight: 600; cursor: pointer }
.chooser { display: flex; flex-wrap: wrap; align-items: center; gap: 10px; margin-bottom: 8px;
  scroll-margin-bottom: 220px }
.chooser button, .chooser [type=number] { padding: 4px 12px; font: inherit; color: inherit; background: var(--page);
  border: 1px solid var(--rule); border-radius: 6px }
.chooser button { cursor: pointer }
.chooser [type=number] { width: 7em; font-weight: 600 }
.chooser [type=range] { flex: 1; accent-color: var(--blue) }
.turn h3 { margin-top: 12px }
.calls { margin: 4px 0 0; padding-left: 20px }
.changes { margin-top: 10px; border: 1px solid var(--rule); border-radius: 8px; overflow: hidden }
.changes p { display: flex; align-items: baseline; gap: 10px; margin: -1px 0 0; padding: 5px 12px; font-size: 13px;
  background: var(--page); border-top: 1px solid var(--rule) }
.changes b { flex: 0 0 64px; font-weight: 600 }
.changes small { margin-left: auto; color: var(--faint); white-space: nowrap }
.changes .kept { color: var(--faint) } .added b { color: var(--green) } .dropped b { color: var(--red) }
.changed b { color: var(--blue) }
.changes pre { padding: 6px 0 }
.changes pre > * { display: block; min-height: 1.5em; padding: 0 12px 0 28px; text-decoration: none }
ins { --colour: var(--green) } del { --colour: var(--red) }
ins::before, del::before { content: "+"; float: left; margin-left: -16px; color: var(--colour) }
del::before { content: "−" }
.changed ins, del { background: color-mix(in srgb, var(--colour) 10%, transparent) }
mark { color: inherit; background: color-mix(in srgb, var(--colour) 28%, transparent); border-radius: 2px }
.whole b, .whole ins::before { display: none }

@media (max-width: 640px) {
  :root { --scale: 72px }
  body { padding: 16px 10px } section { padding: 14px 12px }
  .fitted span:nth-child(even) { display: none }
}
`;
