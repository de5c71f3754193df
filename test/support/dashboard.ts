/** What an operator does in the Temporal UI. */
import { randomUUID } from 'node:crypto';
import type { Page } from 'playwright-core';
import type { User } from './product.js';
import { until } from './wait.js';

/** Chromium draws without a GPU, on cores that other tests share. */
const PATIENCE = 200_000;

/** The UI's endless animations would otherwise take a core to draw. */
const KEEP_STILL = `
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('*, ::before, ::after { animation: none !important; transition: none !important }');
  document.adoptedStyleSheets = [sheet];`;

/** Starts `stint dashboard`, which ends with the test, and returns its link. */
export async function dashboardOf(user: User): Promise<string> {
  const { output } = user.start('dashboard --json');
  return (await until(() => JSON.parse(output.stdout))).link;
}

/** Posts an update as the UI does, to a link with or without a password. Returns the refusal, or null. */
export async function sendUpdate(link: string, workflowId: string, name: string, data?: unknown) {
  const { origin, username, password } = new URL(link);
  const payloads = [{ metadata: { encoding: btoa('json/plain') }, data: btoa(JSON.stringify(data ?? null)) }];
  const response = await fetch(`${origin}/api/v1/namespaces/default/workflows/${workflowId}/update/${name}`, {
    method: 'POST',
    headers: {
      ...(password && { authorization: `Basic ${btoa(`${username}:${password}`)}` }),
      ...{ cookie: '_csrf=any', 'x-csrf-token': 'any' },
    },
    body: JSON.stringify({ request: { meta: { updateId: randomUUID() }, input: { args: { payloads } } } }),
  });
  if (!response.ok) return `${response.status} ${await response.text()}`;
  return JSON.parse(await response.text()).outcome?.failure?.message ?? null;
}

/** With the link that `stint dashboard` printed, pages are opened there. */
export async function operate(page: Page, link?: string) {
  await page.addInitScript(KEEP_STILL);
  if (link) await page.goto(link).then(() => page.waitForURL(/workflows/));
  const goto = (url: string) =>
    page.goto(link ? url.replace(new URL(url).origin, new URL(link).origin) : url);
  /** The page has each dialog twice, once for narrow screens. */
  const openDialog = (name: string) =>
    page.getByTestId(`${name}-confirmation-modal`).filter({ visible: true });

  async function chooseAction(name: string) {
    await page.getByRole('button', { name: 'More Actions' }).click();
    await page.getByRole('menuitem', { name }).click();
  }

  const detailsWith = (text: string) =>
    page.locator('iframe').last().contentFrame().locator('body', { hasText: text });

  /** The UI gives up on a server that is slow to answer, and a person would then reload it. */
  async function load(go: () => Promise<unknown>) {
    for (let tries = 1; ; tries++) {
      try {
        await go();
        return await detailsWith('As of').waitFor({ timeout: 30_000 * tries });
      } catch (cause) {
        if (tries === 3) throw new Error(await page.locator('body').innerText(), { cause });
      }
    }
  }

  /** The list of workflows can lag, so this asks for it until it has one that suits. */
  function findIn(list: string, workflowId: string, isWanted = (_runId: string) => true): Promise<string> {
    const url = list.replace('/namespaces/', '/api/v1/namespaces/');
    return until(async () => {
      const { executions } = JSON.parse(await (await fetch(url)).text());
      return executions.find(
        ({ execution }: { execution: Record<string, string> }) =>
          execution.workflowId === workflowId && isWanted(execution.runId),
      )?.execution.runId;
    }, PATIENCE);
  }

  return {
    goto,
    chooseAction,
    openDialog,
    /** Opens a job's open run at its details, which cost far less to draw than a moving timeline. */
    async open({ ui, workflowId }: { ui: string; workflowId: string }, notRun?: string) {
      const list = `${ui.slice(0, ui.lastIndexOf('/'))}?query=${encodeURIComponent('ExecutionStatus="Running"')}`;
      const runId = await findIn(list, workflowId, (each) => each !== notRun);
      await load(() => goto(`${ui}/${runId}/user-metadata`));
      return runId;
    },
    /** Opens a job by its link in a list. */
    async openFrom(list: string, workflowId: string) {
      await findIn(list, workflowId);
      await load(async () => {
        await goto(list);
        await page.getByRole('link', { name: workflowId }).click();
        await page.getByRole('tab', { name: 'User Metadata' }).click();
      });
    },
    /** The job's current details, once they say this. */
    read: (text: string) =>
      until(async () => {
        return detailsWith(text)
          .innerText({ timeout: 3000 })
          .catch(() => page.keyboard.press('r').then(() => ''));
      }, PATIENCE),
    /** Sends a control. Returns the refusal that the page shows, or null. */
    async send(name: string, data?: unknown) {
      await chooseAction('Send an Update');
      const dialog = openDialog('update');
      await dialog.getByRole('button', { name: 'Select an Update' }).click();
      await dialog.getByText(name, { exact: true }).click();
      if (data !== undefined) await dialog.locator('.cm-content').fill(JSON.stringify(data));
      const answered = page.waitForResponse(/\/update\//);
      await dialog.getByRole('button', { name: 'Submit' }).click();
      const { outcome } = await (await answered).json();
      if (outcome.failure === undefined) return dialog.waitFor({ state: 'hidden' }).then(() => null);
      const refusal = await dialog.getByText(outcome.failure.message).innerText();
      await dialog.getByRole('button', { name: 'Cancel' }).last().click();
      return refusal;
    },
  };
}
