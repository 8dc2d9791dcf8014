import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { BOOT, HOST } from '../cli/berth.fixture.ts';
import { describeInBrowser, emptyCell, expectText, openDialog, visit } from './browser.fixture.ts';

const LONG = 'a_long_name_without_any_place_to_break_it_0123456789';
const PHONE = { viewport: { width: 360, height: 640 } };

/** The text of each element that reaches beyond the window, or hides a part of what it contains. */
function cutOffTexts(page: Page): Promise<string[]> {
  return page.evaluate(() =>
    [...document.querySelectorAll<HTMLElement>('body :not(input, select, textarea, option, .chart, .chart *)')]
      .filter(
        (each) =>
          each.getBoundingClientRect().right > innerWidth + 1 ||
          (getComputedStyle(each).overflowX !== 'visible' && each.scrollWidth > each.clientWidth + 1),
      )
      .map((each) => `${each.tagName}.${each.className}: ${each.textContent?.slice(0, 60)}`),
  );
}

describeInBrowser('the dashboard on a phone', () => {
  test('no page cuts off any text, and the outage banner stays in sight', async () => {
    const cell = await emptyCell();
    const page = await visit(`${cell.url}/#events`, PHONE);
    const main = page.getByRole('main');
    await expectText(main).toContain('Listening');
    const children = [{ provider: `${LONG}/gpu`, inventory: { [LONG]: 1 } }];
    await cell.post([
      { ...HOST, provider: LONG, topology: { zone: LONG, rack: LONG }, capabilities: [`a:${LONG}`], children },
      { type: 'aggregate.set', aggregate: LONG, providers: [LONG], metadata: { [LONG]: LONG } },
      { type: 'tenant.set', tenant: LONG, quota: { VCPU: 4 } },
      { ...BOOT, workload: LONG, tenant: LONG },
      { ...BOOT, workload: `${LONG}2`, wait: true },
      { type: 'provider.set', provider: LONG, status: 'draining', reason: LONG },
    ]);
    await expectText(main).toContain(`waiting ${LONG}2`);
    expect(await cutOffTexts(page)).toEqual([]);

    const sections = await page
      .getByRole('navigation')
      .getByRole('link')
      .evaluateAll((links) => links.map((link) => link.getAttribute('href')));
    const details = ['aggregates', 'tenants', 'workloads', 'providers'].map((list) => `#${list}?name=${LONG}`);
    for (const place of [...sections, ...details]) {
      await page.goto(`${cell.url}/#nowhere`);
      await expectText(main).toContain('There is no such page');
      await page.goto(`${cell.url}/${place}`);
      await main.getByRole('heading', { level: 1 }).waitFor();
      await expectText(main).not.toContain('Loading…');
      expect(await cutOffTexts(page), String(place)).toEqual([]);
    }
    await openDialog(page, 'Edit');
    expect(await cutOffTexts(page)).toEqual([]);
    await page.keyboard.press('Escape');

    await cell.stop();
    const banner = page.getByRole('alert').filter({ hasText: 'Disconnected' });
    await banner.waitFor();
    await page.evaluate(() => scrollTo(0, 900));
    expect((await banner.boundingBox())?.y).toBe(0);
  });
});
