import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';

export const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));

export interface ComposeService {
  image?: string;
  command: string[];
  environment: Record<string, string>;
  volumes?: string[];
  ports?: string[];
  restart?: string;
  healthcheck?: { test: string[] };
  deploy?: { replicas: number };
}

/** The services of docker-compose.yml, with its variables filled in as Compose does it. */
export function readCompose(variables: Record<string, string | undefined>): Record<string, ComposeService> {
  const text = readFileSync(`${REPOSITORY}docker-compose.yml`, 'utf8');
  const fill = (_: string, name: string, manner: string, otherwise: string) => {
    if (manner === '?' && !variables[name]) throw new Error(`${name} is required`);
    return variables[name] || otherwise;
  };
  const reviver = (_: unknown, value: unknown) =>
    typeof value === 'string' ? value.replace(/\$\{(\w+):([-?])([^}]*)\}/g, fill) : value;
  return parse(text, reviver, { merge: true }).services;
}
