import { expect, test } from 'vitest';
import { BOOT, HOST } from '../cli/berth.fixture.ts';
import {
  card,
  describeInBrowser,
  emptyCell,
  expectText,
  goTo,
  openDialog,
  submit,
  submitDialog,
  visit,
} from './browser.fixture.ts';

describeInBrowser("the dashboard's hosts in maintenance", () => {
  test('a conflict is shown with its command, and a status with its reason', async () => {
    const cell = await emptyCell();
    await cell.post(['m1', '<b>m2'].map((machineId) => ({ ...HOST, machineId })));
    await cell.post({ type: 'provider.set', provider: 'h1', status: 'disabled', reason: '<b>fan' });
    const page = await visit(cell.url);
    const command = "berth providers set --machine-id '<b>m2' h1";
    await expectText(card(page, 'Conflicts')).toContain(command);
    await goTo(page, 'Providers');
    await expectText(page.getByRole('table')).toContain('<b>fan');
    await page.getByRole('link', { name: 'h1' }).click();
    await expectText(card(page, 'Inventory')).toMatch(/reason <b>fan disabled by operator disabled since/i);
    await expectText(card(page, 'Conflicts')).toContain(command);
    await submit(await openDialog(page, 'Accept <b>m2 as h1'), 'Accept');
    await expectText(card(page, 'Inventory')).toContain('machine <b>m2');
    await submitDialog(page, 'Rename', { 'New name': 'web1' });
    await page.getByRole('heading', { name: 'web1', exact: true }).waitFor();
  });

  test('a drain says what each instance waits for, also one that is still arriving, and offers a way on', async () => {
    const cell = await emptyCell();
    const small = { ...BOOT, resources: { VCPU: 1 } };
    await cell.post([
      { type: 'policy.set', policy: { maxMovesPerHost: 1 } },
      HOST,
      { ...small, count: 2 },
      { ...small, workload: 'pinned', movable: false },
      { ...HOST, provider: 'h2' },
      { ...small, workload: 'db' },
      { type: 'move', workload: 'db', to: 'h1' },
      { type: 'provider.set', provider: 'h1', status: 'draining' },
      { type: 'provider.set', provider: 'h2', maintenance: { run: 'upgrade', step: 'pending' } },
    ]);
    const page = await visit(`${cell.url}/#maintenance`);
    await expectText(page.getByRole('main')).toMatch(/1 on the way, 1 still arriving, 1 stuck .* h2 pending enabled/);
    await card(page, 'Drains').getByRole('link', { name: 'h1' }).click();
    const drain = card(page, 'Drain');
    await expectText(drain).toMatch(
      /db #0 h2 h1 The agents of h2 and h1.* leaves again .* not movable.* 1 more instance will follow/,
    );
    await submit(await openDialog(page, 'Release pinned #0'), 'Release');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await submitDialog(page, 'Set a deadline', { 'Time from now': '2h' });
    await expectText(drain).toContain('What is left at');
    const deadline = async () => Date.parse((await cell.get('/v1/providers/h1')).drain.deadline);
    const first = await deadline();
    await submitDialog(page, 'Set a deadline', { 'Time from now': '2h' });
    await expect.poll(deadline).toBeGreaterThan(first);
    for (const progress of [/2 of 4 .* 1 on the way Finish/, /3 of 4 .* 1 on the way Finish/, /nothing is left here/]) {
      await submitDialog(page, 'Finish moves');
      await expectText(drain).toMatch(progress);
    }
  });

  test('a drain lists and finishes the move of a workload that also waits, in a narrow window', async () => {
    const cell = await emptyCell();
    const hosts = ['h1', 'h2', 'h3'].map((provider) => ({ ...HOST, provider }));
    await cell.post([
      ...hosts,
      { ...BOOT, count: 2 },
      { type: 'move', workload: 'web', instance: 0 },
      { type: 'provider.set', provider: 'h1', status: 'draining' },
      { type: 'provider.set', provider: 'h2', status: 'fenced' },
    ]);
    expect((await cell.get('/v1/workloads/web')).status).toBe('waiting');
    const page = await visit(`${cell.url}/#providers?name=h1`, { viewport: { width: 360, height: 700 } });
    await expectText(card(page, 'Drain')).toContain('web #0 h1 h3');
    const table = card(page, 'Instances').locator('.table');
    expect(await table.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
    await submitDialog(page, 'Finish moves');
    await expectText(card(page, 'Drain')).toContain('nothing is left here');
  });
});
