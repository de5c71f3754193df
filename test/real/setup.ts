import type { TestProject } from 'vitest/node';
import { startLlama } from './llama.js';

declare module 'vitest' {
  interface ProvidedContext {
    llamaUrl: string;
  }
}

export async function setup(project: TestProject) {
  const { url, stop } = await startLlama('Q8_0');
  project.provide('llamaUrl', url);
  return stop;
}
