import { chromium } from 'playwright-core';
import { onTestFinished } from 'vitest';
import which from 'which';

function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const found =
    process.env.CHROMIUM ?? names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!found) throw new Error('This test needs Chromium. Put it on PATH, or its path in CHROMIUM.');
  return found;
}

/**
 * A page that is closed with the test. It can load only files and loopback addresses: `outside` lists what
 * else it asked for, and `errors` what its scripts threw.
 */
export async function openPage() {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: ['--disable-gpu', '--disable-quic'],
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  page.setDefaultTimeout(120_000);
  const [outside, errors]: string[][] = [[], []];
  page.on('pageerror', (error) => errors.push(error.message));
  await page.route(
    ({ protocol, hostname }) => protocol !== 'file:' && !['127.0.0.1', 'localhost'].includes(hostname),
    (route) => {
      outside.push(route.request().url());
      return route.abort();
    },
  );
  return { page, outside, errors };
}
