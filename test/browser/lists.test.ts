import { expect, test } from 'vitest';
import { BOOT, HOST } from '../cli/berth.fixture.ts';
import {
  card,
  describeInBrowser,
  emptyCell,
  expectText,
  goTo,
  hostsIn,
  openDialog,
  press,
  submit,
  submitDialog,
  visit,
} from './browser.fixture.ts';

describeInBrowser("the dashboard's lists", () => {
  test('the filters, the sort and the page are in the URL, so Back and a reload keep them', async () => {
    const cell = await emptyCell();
    await cell.post([
      ...hostsIn(120, (index) => ({ zone: 'a', rack: `r${index % 2}` })),
      { ...BOOT, hosts: { only: ['h77'] } },
    ]);
    const page = await visit(`${cell.url}/#providers?zone=a`);
    const names = page.locator('td:first-child');
    await expectText(names).toMatch(/^h0 h1 h2 .* h9 h10 /);
    for (const first of [/^h50 /, /^h100 /]) {
      await press(page, 'Next');
      await expectText(names).toMatch(first);
    }
    await page.getByRole('link', { name: 'h100' }).click();
    await card(page, 'Inventory').waitFor();
    await page.goBack();
    await page.reload();
    await expectText(names).toMatch(/^h100 /);
    await press(page, 'Previous');
    await expectText(names).toMatch(/^h50 /);

    await press(page, 'Use');
    await expectText(names).toMatch(/^h77 h0 h1 /);
    await page.getByLabel('rack').fill('r1');
    await expectText(names).toMatch(/^h77 h1 h3 /);
    expect(page.url()).toBe(`${cell.url}/#providers?zone=a&sort=-use&rack=r1`);
    await page.goBack();
    await expectText(names).toMatch(/^h77 h0 h1 /);
    expect(await page.getByLabel('rack').inputValue()).toBe('');

    await page.goto(`${cell.url}/#providers?cursor=broken`);
    await press(page, 'First page');
    await expectText(names).toMatch(/^h0 /);
    await page.goto(`${cell.url}/#providers?name=..`);
    await expectText(page.getByRole('main')).toContain(`can't hold the name ".."`);
  });

  test('selected hosts are disabled, drained and deleted together, and a fence stays', async () => {
    const cell = await emptyCell();
    await cell.post([
      ...hostsIn(130, (index) => ({ zone: index < 60 ? 'a' : 'b' })),
      { ...BOOT, hosts: { only: ['h5'] } },
      { type: 'provider.set', provider: 'h3', status: 'fenced' },
    ]);
    const page = await visit(`${cell.url}/#providers?zone=a`);
    const counts = async () => (await cell.get('/v1/status')).hosts;
    const selection = card(page, 'Selection');
    async function selectAll(): Promise<void> {
      await page.getByLabel('Select this page').check();
      await press(selection, 'Select all pages');
      await expectText(selection).toContain('60 selected');
    }
    for (const name of ['h1', 'h2']) await page.getByLabel(`Select ${name}`, { exact: true }).check();
    await submitDialog(page, 'Disable', { Reason: 'fans' });
    await expectText(page.getByRole('table')).toMatch(/h0 enabled .* h1 disabled fans .* h2 disabled fans/);
    await selection.waitFor({ state: 'detached' });

    await selectAll();
    const dialog = await openDialog(page, 'Drain');
    await expectText(dialog).toMatch(/Drain 59 providers .* What is fenced stays so: h3/);
    await submit(dialog, 'Drain', { Deadline: '1h' });
    await selection.waitFor({ state: 'detached' });
    expect(await counts()).toMatchObject({ draining: 59, fenced: 1, ready: 70 });

    await selectAll();
    await submitDialog(page, 'Delete');
    await expectText(dialog).toMatch(/59 done, 1 refused.* h5 still holds 1 instance/);
    expect(await counts()).toMatchObject({ total: 71 });
  });

  test('an action on a selection is not sent for a host that has recovered, and does not lift a fence from elsewhere', async () => {
    const cell = await emptyCell();
    await cell.post(['h1', 'h2', 'h3'].map((provider) => ({ ...HOST, provider, ttlSeconds: 0.1 })));
    const page = await visit(`${cell.url}/#providers?state=down`);
    const [dialog, selection] = [page.getByRole('dialog'), card(page, 'Selection')];
    await expectText(page.locator('td:first-child')).toBe('h1 h2 h3');
    await page.getByLabel('Select this page').check();
    await openDialog(page, 'Fence');
    await cell.post(HOST);
    await press(dialog, 'Fence');
    await expectText(dialog).toMatch(/Nothing was sent:\s*the list no longer has h1/);
    await press(dialog, 'Close');
    await expectText(selection).toContain('2 selected');
    await cell.post({ ...HOST, provider: 'h2' });
    await expectText(selection).toContain('1 selected');

    await page.goto(`${cell.url}/#providers?name=h3`);
    await openDialog(page, 'Disable');
    await cell.post({ type: 'provider.set', provider: 'h3', status: 'fenced' });
    await press(dialog, 'Disable');
    await expectText(dialog).toContain('h3 is fenced by now');
    expect((await cell.get('/v1/status')).hosts).toMatchObject({ ready: 2, fenced: 1 });
  });

  test('a host that is down says since when and is not shown as enabled, and no use is infinite', async () => {
    const cell = await emptyCell();
    await cell.post([HOST, BOOT, { ...HOST, inventory: { VCPU: 0 }, ttlSeconds: 0.1 }]);
    const page = await visit(`${cell.url}/#providers?state=down`);
    await expectText(page.getByRole('row').last()).toMatch(
      /^h1 over capacity down since .*\d\d:\d\d:\d\d .*VCPU over$/,
    );
    await goTo(page, 'Fleet');
    await expectText(card(page, 'Totals')).toContain('VCPU over 3 of 0');
  });

  test('a wait and a booking can be given up, and usage and spare room have their pages', async () => {
    const cell = await emptyCell();
    const booking = {
      ...BOOT,
      workload: 'later',
      resources: { VCPU: 1 },
      startAt: '2100-01-01T00:00:00Z',
      durationSeconds: 60,
    };
    await cell.post([HOST, { ...BOOT, tenant: 'acme' }, booking, { ...BOOT, workload: 'next', wait: true }]);
    const page = await visit(`${cell.url}/#waiting`, { timezoneId: 'UTC' });
    const main = page.getByRole('main');
    const dialog = await openDialog(page, 'Give up the wait of next');
    await cell.post({ type: 'resize', workload: 'next', resources: { VCPU: 1 } });
    await expect.poll(() => cell.get('/v1/workloads/next')).toMatchObject({ status: 'placed' });
    await press(dialog, 'Give up');
    await expectText(dialog).toContain('next has been placed meanwhile');
    await press(dialog, 'Close');
    await cell.post([
      { type: 'release', workload: 'next' },
      { ...BOOT, workload: 'last', wait: true },
    ]);
    await submit(await openDialog(page, 'Give up the wait of last'), 'Give up');
    await dialog.waitFor({ state: 'detached' });
    await expectText(main.locator('td:first-child')).toBe('later');
    await goTo(page, 'Bookings');
    await expectText(main).toMatch(/later 1 Jan 2100, 00:00:00 1 Jan 2100, 00:01:00 1 1 VCPU h1/);
    await page.getByLabel('Select later').check();
    await submitDialog(page, 'Release');
    await expectText(main).toContain('There are none');

    await goTo(page, 'Usage');
    await expectText(main).toMatch(/acme VCPU 0\.\d+/);
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Save as CSV')]);
    expect((await (await download.createReadStream()).toArray()).join('')).toMatch(
      /^tenant,class,hours.*\nacme,VCPU,/s,
    );

    await goTo(page, 'Spare room');
    await expectText(card(page, 'Survival')).toContain('any one host strands');
    await submitDialog(page, 'Change');
    await expectText(card(page, 'Room that is kept')).toContain('after the loss of any one host');
    await expectText(card(page, 'Survival')).toContain('any one host survives');
  });
});
