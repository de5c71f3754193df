import { z } from 'zod';

export const RESULTS_FILE = 'results.jsonl';
export const PROGRESS_FILE = 'progress.json';
export const INDEX_FILE = 'index.md';
export const SUMMARIES_FOLDER = 'summaries';
export const STEPS_FOLDER = 'steps';

export function stepFile(name: string): string {
  return `${STEPS_FOLDER}/${name}.jsonl`;
}

/** Copies of what a repair found. */
export const FOUND_FOLDER = 'found';
/** Holds the marker, and temporary files. */
export const PRIVATE_FOLDER = '.stint';
/** Carries the job's id, so that the folder can be moved. */
export const MARKER_FILE = `${PRIVATE_FOLDER}/job.json`;

const markerSchema = z.object({ job: z.string() });

export function markerText(jobId: string): string {
  return `${JSON.stringify({ job: jobId })}\n`;
}

/** The job that a marker names, or null if the text is not a marker. */
export function parseMarker(text: string): string | null {
  try {
    return markerSchema.parse(JSON.parse(text)).job;
  } catch {
    return null;
  }
}
