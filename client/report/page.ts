import { basename } from 'node:path';
import { sha256 } from '../../core/hash.js';
import { moment } from '../../core/text/counts.js';
import type { JobState, JobStatus } from '../../schema/jobs/status.js';
import type { Colour } from './chart.js';
import { type Content, Html, html } from './html.js';
import { SCRIPT } from './script.js';
import { STYLES } from './styles.js';

const STATE_COLOURS: Record<JobState, Colour> = {
  running: 'blue',
  waiting: 'amber',
  paused: 'amber',
  cancelled: 'grey',
  complete: 'green',
  failed: 'red',
  halted: 'red',
};

/** The page can load nothing and run no script but its own, even if some text were left unescaped by mistake. */
const POLICY = `default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; script-src 'sha256-${sha256(SCRIPT).toString('base64')}'`;

export function page(status: JobStatus, body: Content): string {
  const { id, kind, state, reason, out, model, createdAt } = status;
  const name = basename(out) || id;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${name} · Stint report</title>
<style>${new Html(STYLES)}</style>
</head>
<body>
<header>
<h1>${name} <span class="state ${STATE_COLOURS[state]}">${state}</span></h1>
<p>${kind} job <code>${id}</code> · ${model} · started ${moment(createdAt)} UTC</p>
</header>
<main>
${reason && html`<div class="reason ${STATE_COLOURS[state]}"><p>${reason.message}</p><p class="faint">${reason.remedy}</p></div>`}
${body}
</main>
<footer>Written by <code>stint report ${id}</code> at ${moment(Date.now())} UTC.</footer>
<script>${new Html(SCRIPT)}</script>
</body>
</html>
`.markup;
}
