import { expect, test } from 'vitest';
import { BOOT, HOST } from '../cli/berth.fixture.ts';
import {
  card,
  describeInBrowser,
  emptyCell,
  expectText,
  goTo,
  submit,
  submitDialog,
  visit,
} from './browser.fixture.ts';

describeInBrowser("the dashboard's tenants", () => {
  test('an operator sets a tenant, sees it borrow and wait, changes it and deletes it', async () => {
    const cell = await emptyCell();
    await cell.post(HOST);
    const page = await visit(cell.url);
    await goTo(page, 'Tenants');
    await submitDialog(page, 'New tenant', { Name: '<b>ml', Quota: 'VCPU=2', Limit: 'VCPU=3', Weight: '0.5' });
    await cell.post([
      { ...BOOT, tenant: '<b>ml' },
      { ...BOOT, workload: 'next', tenant: '<b>ml', resources: { VCPU: 1 }, wait: true },
    ]);
    await expectText(card(page, 'Use')).toMatch(/VCPU 150% 3 of 2 .* VCPU 3 2 3 1 1/);
    await goTo(page, 'Tenants');
    await expectText(page.getByRole('row').last()).toMatch(/<b>ml .* 3 VCPU 2 VCPU VCPU 150% 1 VCPU 3 VCPU 1 VCPU/);
    await page.getByRole('link', { name: '<b>ml' }).click();
    await submitDialog(page, 'Change', { Limit: '' });
    await expectText(card(page, 'Summary')).toContain('2 placed');
    expect(await cell.get('/v1/tenants')).toMatchObject({ items: [{ weight: 0.5, quota: { VCPU: 2 } }] });
    await submitDialog(page, 'Delete');
    await expectText(page.getByRole('dialog').or(card(page, 'Summary'))).toContain('not set');
  });

  test('tenants are listed as a tree in whole GPUs, and each links to its children and its history', async () => {
    const cell = await emptyCell();
    await cell.post([
      { type: 'tenant.set', tenant: 'team', quota: { GPU_MILLI: 8000 } },
      { type: 'tenant.set', tenant: 'other' },
      { type: 'tenant.set', tenant: 'ml', parent: 'team' },
    ]);
    const page = await visit(`${cell.url}/#tenants`);
    await expectText(page.getByRole('table')).toMatch(/other .* team .*8 GPUs .*└\sml team/);
    await page.getByRole('link', { name: 'team' }).first().click();
    await expectText(card(page, 'Summary')).toMatch(/children ml weight/i);
    await page.getByRole('main').getByRole('link', { name: 'History' }).click();
    await expectText(page.getByRole('row').last()).toMatch(/tenant.set team/);
  });

  test("links and actions keep two tenants' workloads of one name apart", async () => {
    const cell = await emptyCell();
    await cell.post([HOST, { ...BOOT, tenant: 'a' }, { ...BOOT, tenant: 'b', resources: { VCPU: 1 } }]);
    const page = await visit(`${cell.url}/#workloads?name=web`);
    await page.getByRole('link', { name: 'Choose one from the list' }).click();
    await page.getByRole('link', { name: 'web' }).last().click();
    await expectText(card(page, 'Request')).toMatch(/1 VCPU tenant b/i);
    await expectText(card(page, 'Explanation')).toContain('It is on h1');
    await submitDialog(page, 'Update', { 'Whole duration': '90m' });
    await expectText(card(page, 'Request')).toMatch(/ends at/i);
    await submitDialog(page, 'Release');
    await expect.poll(() => cell.get('/v1/workloads')).toMatchObject({ items: [{ tenant: 'a' }] });
  });

  test("a booking is made in the browser's time zone, and listed with its start", async () => {
    const cell = await emptyCell();
    await cell.post(HOST);
    const page = await visit(`${cell.url}/#request`, { timezoneId: 'Asia/Tokyo' });
    const [request, answer] = [card(page, 'Request'), card(page, 'Answer')];
    await request.getByLabel('If one instance stops').selectOption('gang');
    await submit(request, 'Try', { Memory: '', Duration: '1h', 'Book it from': '2100-01-01T09:00' });
    await expectText(answer).toContain('room for 2 like it');
    await submit(request, 'Boot');
    await expectText(answer).toMatch(/booked my-workload It runs from 1 Jan 2100, 09:00:00 until 1 Jan 2100, 10:00:00/);
    expect(await cell.get('/v1/workloads/my-workload')).toMatchObject({
      gang: true,
      startAt: '2100-01-01T00:00:00.000Z',
    });
    await goTo(page, 'Waiting');
    await expectText(page.getByRole('row').last()).toMatch(/#0 .*1 Jan 2100, 09:00:00 booked Room is held on h1/);
  });
});
