import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, inject, onTestFinished } from 'vitest';
import { folderWith, HOST, up } from '../cli/berth.fixture.ts';
import { launchChromium } from './chromium.ts';

let browser: Browser;

/** Skips the tests if there is no browser. The global set-up reports that at the end of the run. */
export function describeInBrowser(name: string, body: () => void): void {
  const path = inject('chromium');
  describe.skipIf(!path)(name, () => {
    beforeAll(async () => {
      browser = await launchChromium(path as string);
    });
    afterAll(() => browser.close());
    body();
  });
}

export async function emptyCell(variables: Record<string, string> = {}) {
  return up({ BERTH_DATA_DIR: await folderWith(), ...variables });
}

/**
 * Opens a page. The test fails if the page throws, violates its content security policy, or calls anything but its
 * gateway.
 */
export async function visit(url: string, options: BrowserContextOptions = {}): Promise<Page> {
  const context = await browser.newContext({ reducedMotion: 'reduce', ...options });
  const page = await context.newPage();
  const errors: string[] = [];
  page.on('pageerror', ({ message }) => errors.push(message));
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load')) errors.push(message.text());
  });
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) errors.push(request.url());
  });
  onTestFinished(async () => {
    await context.close();
    expect(errors).toEqual([]);
  });
  await page.goto(url);
  return page;
}

export function expectText(locator: Locator) {
  return expect.poll(async () => (await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' ').trim(), {
    timeout: 50_000,
  });
}

export const card = (page: Page, name: string): Locator => page.getByRole('region', { name, exact: true });

export async function goTo(page: Page, section: string): Promise<void> {
  await page.getByRole('navigation').getByRole('link', { name: section }).click();
  await page.getByRole('heading', { name: section, level: 1 }).waitFor();
}

export function hostsIn(count: number, topologyOf: (index: number) => object): object[] {
  return Array.from({ length: count }, (_, index) => ({ ...HOST, provider: `h${index}`, topology: topologyOf(index) }));
}

export function press(within: Page | Locator, button: string): Promise<void> {
  return within.getByRole('button', { name: button, exact: true }).click();
}

/** Fills the fields that have these labels, and presses the button. */
export async function submit(form: Locator, button: string, fields: Record<string, string> = {}): Promise<void> {
  for (const [label, value] of Object.entries(fields)) {
    const control = form.getByLabel(label).first();
    const isChoice = await control.evaluate((element) => element instanceof HTMLSelectElement);
    await (isChoice ? control.selectOption(value) : control.fill(value));
  }
  await press(form, button);
}

export async function openDialog(page: Page, button: string): Promise<Locator> {
  await press(page.getByRole('main'), button);
  return page.getByRole('dialog');
}

/** Opens the dialog of a button, and submits its form. */
export async function submitDialog(page: Page, button: string, fields: Record<string, string> = {}): Promise<void> {
  await submit(await openDialog(page, button), button, fields);
}
