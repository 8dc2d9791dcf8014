import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { BOOT, HOST } from '../cli/berth.fixture.ts';
import { describeInBrowser, emptyCell, expectText, hostsIn, press, visit } from './browser.fixture.ts';

const hostIn = (provider: string, zone: string, rack: string) => ({
  ...HOST,
  provider,
  topology: { zone, rack },
});

/** Returns the map's colour at a corner of the selected host, and the colour of a CSS variable. */
function coloursAtCursor(page: Page, variable: string): Promise<string[]> {
  return page.evaluate((name) => {
    const cursor = document.querySelector<HTMLElement>('.cursor') as HTMLElement;
    const context = document.querySelector<HTMLCanvasElement>('.map canvas')?.getContext('2d');
    const [red, green, blue] = context?.getImageData(cursor.offsetLeft + 6, cursor.offsetTop + 6, 1, 1).data ?? [];
    cursor.style.color = `var(--${name})`;
    return [`rgb(${red}, ${green}, ${blue})`, getComputedStyle(cursor).color];
  }, variable);
}

describeInBrowser("the dashboard's map", () => {
  test('it can be navigated by keyboard, and colours a host by its utilization in either theme', async () => {
    const cell = await emptyCell();
    const full = { ...BOOT, resources: { VCPU: 4 }, hosts: { only: ['h10'] } };
    await cell.post([hostIn('h1', 'b', 'r3'), hostIn('h9', 'a', 'r2'), hostIn('h10', 'a', 'r10'), full]);
    const page = await visit(cell.url, { colorScheme: 'dark' });
    const summary = page.locator('.host-summary');
    await page.getByRole('button', { name: 'Zoom in' }).press('Tab');
    await expectText(summary).toBe('h9 ready zone a rack r2 0 instances VCPU 0%');
    const [empty, paleEnd] = await coloursAtCursor(page, 'use-0');
    expect(empty).toBe(paleEnd);
    await page.keyboard.press('ArrowRight');
    await expectText(summary).toBe('h10 ready zone a rack r10 1 instance VCPU 100%');
    const [inDark, darkEnd] = await coloursAtCursor(page, 'use-9');
    expect(inDark).toBe(darkEnd);

    await page.getByRole('button', { name: 'Switch to the light theme' }).press('Enter');
    await page.getByRole('button', { name: 'Switch to the dark theme' }).waitFor();
    const [inLight, lightEnd] = await coloursAtCursor(page, 'use-9');
    expect(inLight).toBe(lightEnd);
    expect(inLight).not.toBe(inDark);

    await page.getByRole('application').press('PageDown');
    await expectText(summary).toMatch(/^h1 /);
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'h1', exact: true }).waitFor();
  });

  test("it follows the policy's levels, keeps the cursor in sight, and its search counts and answers Enter", async () => {
    const cell = await emptyCell();
    await cell.post(
      hostsIn(600, (index) => ({ hall: `h${index % 2}`, row: `w${index % 6}`, tray: `t${index % 60}`, zone: 'a' })),
    );
    await cell.post({ type: 'policy.set', policy: { topologyLevels: ['tray', 'row', 'hall'] } });
    const page = await visit(cell.url, { viewport: { width: 700, height: 500 } });
    const [map, summary, search] = [
      page.getByRole('application'),
      page.locator('.host-summary'),
      page.getByLabel('Find a host'),
    ];
    async function expectInSight(text: RegExp): Promise<void> {
      await expectText(summary).toMatch(text);
      const [cursor, readout] = await Promise.all([page.locator('.cursor').boundingBox(), summary.boundingBox()]);
      expect(cursor.y).toBeGreaterThanOrEqual(0);
      expect(cursor.y + cursor.height).toBeLessThanOrEqual(readout.y);
      expect(readout.y + readout.height).toBeLessThanOrEqual(501);
    }
    for (let step = 0; step < 4; step++) await press(page, 'Zoom in');
    await page.keyboard.press('Tab');
    await expectInSight(/^h0 ready hall h0 row w0 tray t0 /);
    await map.press('PageDown');
    await expectInSight(/^h6 ready hall h0 row w0 tray t6 /);
    await map.press('End');
    await expectInSight(/^h599 ready hall h1 row w5 tray t59 /);
    await map.press('Home');
    await expectInSight(/^h0 /);

    await search.fill('99');
    await expectText(page.locator('.matches')).toBe('6 hosts match');
    await search.press('Enter');
    await search.press('Enter');
    await expectText(page.locator('.matches')).toBe('6 hosts match; at number 2');
    await expectInSight(/^h\d?99 /);
    await search.fill('h59');
    await search.press('Enter');
    await page.getByRole('heading', { name: 'h59', exact: true }).waitFor();
    await page.goBack();
    await expectText(page.locator('.matches')).toBe('11 hosts match');
  });
});
