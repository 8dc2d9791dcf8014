// A form makes the change that it shows, and no other.
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { BOOT, HOST } from '../cli/berth.fixture.ts';
import {
  card,
  describeInBrowser,
  emptyCell,
  expectText,
  openDialog,
  press,
  submit,
  submitDialog,
  visit,
} from './browser.fixture.ts';

/** Holds each POST of messages until the returned function lets it go on. */
async function holdPosts(page: Page): Promise<() => Promise<void>> {
  const held: Array<() => Promise<void>> = [];
  await page.route('**/v1/messages', (route) => void held.push(() => route.continue()));
  return async () => {
    await expect.poll(() => held.length).toBe(1);
    await held.pop()?.();
  };
}

describeInBrowser("the dashboard's forms", () => {
  test('a long change shows its progress and stops, and one that is sent says that it cannot', async () => {
    const cell = await emptyCell();
    const page = await visit(`${cell.url}/#providers`);
    const [dialog, letOneGo] = [page.getByRole('dialog'), await holdPosts(page)];
    const hostCount = async () => (await cell.get('/v1/status')).hosts.total;
    const names = (prefix: string) => `${prefix}[1-500]`;
    await submitDialog(page, 'Add hosts', { Names: names('h') });
    await letOneGo();
    await expectText(dialog).toContain('25 of 500 done');
    await press(dialog, 'Stop');
    await letOneGo();
    await expectText(dialog).toMatch(/Stopped:\s*50 done, 450 not sent/);
    expect(await hostCount()).toBe(50);

    await submit(dialog, 'Add hosts', { Names: names('x') });
    await expectText(dialog).toContain('0 of 500 done');
    await page.goto(`${cell.url}/#providers?name=h1`);
    await dialog.waitFor({ state: 'detached' });
    await letOneGo();
    await expectText(page.locator('.toast')).toBe('Add hosts: 25 done, 475 not sent');
    expect(await hostCount()).toBe(75);

    await submitDialog(page, 'Fence');
    await expectText(dialog).toContain("It has been sent, and can't be cancelled");
    await press(dialog, "Close (can't cancel)");
    await letOneGo();
    await expectText(page.locator('.toast')).toBe('Fence h1: applied');

    await page.route('**/v1/messages', (route) => route.abort());
    await submitDialog(page, 'Enable');
    await expectText(dialog).toContain('may still take effect');
  });

  test('an edit keeps what was changed elsewhere while its form was open', async () => {
    const cell = await emptyCell();
    await cell.post([
      { ...HOST, inventory: { VCPU: 4, MEMORY_MB: 15_999 }, topology: { zone: 'a' } },
      BOOT,
      { type: 'policy.set', policy: { allocationRatios: { VCPU: 4, MEMORY_MB: 2 } } },
      { type: 'tenant.set', tenant: 't', quota: { VCPU: 1 } },
      { type: 'aggregate.set', aggregate: 'a', capabilities: ['x:old'], metadata: { cpu_allocation_ratio: '2' } },
    ]);
    const page = await visit(cell.url);
    async function edit(
      place: string,
      button: string,
      elsewhere: object,
      seen: string,
      fields: Record<string, string>,
    ) {
      await page.goto(`${cell.url}/#${place}`);
      const dialog = await openDialog(page, button);
      await cell.post(elsewhere);
      await expectText(page.locator('main')).toContain(seen);
      await submit(dialog, button.replace(/^Change .*/, 'Change'), fields);
      await dialog.waitFor({ state: 'detached' });
    }

    const ratios = { type: 'policy.set', policy: { allocationRatios: { DISK_GB: 3, MEMORY_MB: 5 } } };
    await edit('policy', 'Change allocationRatios', ratios, 'DISK_GB 3', { 'Class 1': 'vcpu', 'Ratio 1': '2' });
    expect((await cell.get('/v1/policy')).set.allocationRatios).toEqual({ VCPU: 2, MEMORY_MB: 5, DISK_GB: 3 });

    const tenant = { type: 'tenant.set', tenant: 't', weight: 7, quota: { MEMORY_MB: 5 } };
    await edit('tenants?name=t', 'Change', tenant, 'weight 7', { Quota: 'vcpu=2' });
    expect(await cell.get('/v1/tenants/t')).toMatchObject({ weight: 7, quota: { VCPU: 2, MEMORY_MB: 5 } });

    const aggregate = { type: 'aggregate.set', aggregate: 'a' };
    await edit(
      'aggregates?name=a',
      'Set capabilities',
      { ...aggregate, capabilities: ['x:old', 'x:other'] },
      'x:other',
      { Capabilities: 'X:New' },
    );
    await edit('aggregates?name=a', 'Set limits', { ...aggregate, metadata: { cpu_allocation_ratio: 9 } }, 'ratio 9', {
      'Most instances': '5',
    });
    const { capabilities, metadata } = await cell.get('/v1/aggregates/a');
    expect(capabilities).toEqual(['x:new', 'x:other']);
    expect(metadata).toEqual({ cpu_allocation_ratio: 9, max_instances_per_host: 5 });

    const host = { type: 'provider.set', provider: 'h1', topology: { zone: 'b' }, inventory: { DISK_GB: 9 } };
    await edit('providers?name=h1', 'Edit', host, 'zone b', { vCPUs: '8', Rack: 'r2' });
    expect(await cell.get('/v1/providers/h1')).toMatchObject({
      topology: { zone: 'b', rack: 'r2' },
      inventory: { VCPU: { total: 8 }, MEMORY_MB: { total: 15_999 }, DISK_GB: { total: 9 } },
    });

    await edit('workloads?name=web', 'Update', { type: 'update', workload: 'web', priority: 7 }, 'priority 7', {
      Instances: '2',
    });
    const resize = { type: 'resize', workload: 'web', resources: { VCPU: 3, DISK_GB: 1 } };
    await edit('workloads?name=web', 'Resize', resize, '1 GiB disk', { vCPUs: '1', Memory: '512M' });
    expect(await cell.get('/v1/workloads/web')).toMatchObject({
      priority: 7,
      count: 2,
      resources: { VCPU: 1, MEMORY_MB: 512, DISK_GB: 1 },
    });
  });

  test('what is new needs a free name that can have a page, and a host needs its amounts', async () => {
    const cell = await emptyCell();
    const page = await visit(`${cell.url}/#providers`);
    const dialog = await openDialog(page, 'Add hosts');
    await submit(dialog, 'Add hosts', { Names: 'x1 ..' });
    await expectText(dialog).toContain(`Names can't be ".."`);
    await submit(dialog, 'Add hosts', { Names: 'x1, x2;x[2-3]\r\n\n"x 4"', vCPUs: '' });
    await expectText(dialog).toContain('4 hosts: x1, x2, x3 and x 4');
    expect(await dialog.locator('input:invalid').getAttribute('name')).toBe('cpus');
    await submit(dialog, 'Add hosts', { vCPUs: '0', Memory: '0', Disk: '0' });
    await expectText(dialog).toContain('vCPUs or another amount must be above 0');
    await submit(dialog, 'Add hosts', { vCPUs: '4', 'Other resources': 'vcpu=8' });
    await expectText(dialog).toContain('VCPU, which has a field of its own');
    expect((await cell.get('/v1/providers')).items).toEqual([]);
    await submit(dialog, 'Add hosts', { 'Other resources': '' });
    await expectText(page.locator('td:first-child')).toBe('x 4 x1 x2 x3');

    await cell.post([
      { type: 'aggregate.set', aggregate: 'a', providers: ['x1'] },
      { type: 'tenant.set', tenant: 'a', weight: 2 },
    ]);
    for (const [kind, fields] of Object.entries({ aggregate: { Hosts: 'x2' }, tenant: { Weight: '3' } })) {
      await page.goto(`${cell.url}/#${kind}s`);
      await submitDialog(page, `New ${kind}`, { Name: 'a', ...fields });
      await expectText(dialog).toContain(`the ${kind} a exists already`);
    }
    expect((await cell.get('/v1/tenants/a')).weight).toBe(2);

    await page.goto(`${cell.url}/#aggregates?name=a`);
    await submitDialog(page, 'Change members', { Remove: 'x2' });
    await expectText(dialog).toContain('x2 is not a member of a');
    expect(await dialog.innerText()).not.toContain('applied');
    expect((await cell.get('/v1/aggregates/a')).providers).toEqual(['x1']);
  });

  test('each setting of the policy has its own control, terms, default and reset', async () => {
    const cell = await emptyCell();
    await cell.post([HOST, { type: 'policy.set', policy: { maxInstancesPerHost: 3, maxMovesPerHost: 2 } }]);
    const page = await visit(`${cell.url}/#policy`);
    const dialog = page.getByRole('dialog');
    async function change(setting: string, Value: string, message?: string): Promise<void> {
      await submit(await openDialog(page, `Change ${setting}`), 'Change', { Value });
      if (message) await expectText(dialog).toContain(message);
      if (message) await press(dialog, 'Close');
      await dialog.waitFor({ state: 'detached' });
    }
    await change('maxMovesPerHost', '0', 'Value must be a whole number from 1.');
    await change('maxStartAttempts', '101', 'must be a whole number from 1 to 100');
    await change('maxLoad', '80', 'Value must be a share such as 80% or 0.8');
    await change('stopGraceSeconds', 'none', 'Value must be a time such as');
    await change('topologyLevels', 'row', 'no host has the topology key row');
    const changes = {
      moveTimeoutSeconds: '10m',
      maxLoad: '80%',
      preemption: 'no',
      maxInstancesPerHost: 'none',
      strategy: 'pack',
    };
    for (const [setting, value] of Object.entries(changes)) await change(setting, value);
    await expectText(await openDialog(page, 'Change maxMovesPerHost')).toContain('Default: 8');
    await press(dialog, 'Reset to the default');
    await dialog.waitFor({ state: 'detached' });
    expect((await cell.get('/v1/policy')).set).toEqual({
      moveTimeoutSeconds: 600,
      maxLoad: 0.8,
      preemption: false,
      strategy: 'pack',
      topologyLevels: ['row'],
    });
    await expectText(page.getByRole('main')).toContain('moveTimeoutSeconds 10m operator (default: 1h)');
    await openDialog(page, 'Change preemption');
    expect(await dialog.getByLabel('Value').inputValue()).toBe('no');
  });

  test("JSON adds to a boot's fields, none removes a rule, and a host with only devices can be edited", async () => {
    const cell = await emptyCell();
    await cell.post([
      { ...HOST, inventory: {}, children: [{ provider: 'node0', inventory: { VCPU: 8 } }] },
      { type: 'aggregate.set', aggregate: 'a', metadata: { filter_tenant_id: 't', availability_zone: 'none' } },
    ]);
    const page = await visit(`${cell.url}/#request`);
    const [request, answer] = [card(page, 'Request'), card(page, 'Answer')];
    await submit(request, 'Boot', {
      Memory: '0',
      'Required capabilities': 'a:b',
      JSON: '{"capabilities": {"prefer": ["c:d"]}}',
    });
    await expectText(answer).toMatch(/refused .*a:b/);
    await submit(request, 'Boot', { JSON: '{"resources": {"VCPU": 8}}' });
    await expectText(answer).toContain('contradicts the field above it for resources.VCPU');

    await page.goto(`${cell.url}/#aggregates?name=a`);
    await submitDialog(page, 'Set limits', { 'Only these tenants': 'none' });
    await expect.poll(async () => (await cell.get('/v1/aggregates/a')).metadata).toEqual({ availability_zone: 'none' });
    await page.goto(`${cell.url}/#providers?name=h1`);
    await submitDialog(page, 'Edit', { Rack: 'r1' });
    await expectText(card(page, 'Inventory')).toContain('rack r1');
  });

  test('a batch and a rebalance can be tried before they are sent', async () => {
    const cell = await emptyCell();
    await cell.post([HOST, { ...HOST, provider: 'h2' }]);
    const page = await visit(`${cell.url}/#request`);
    const [request, batch, answer] = [card(page, 'Request'), card(page, 'Batch'), card(page, 'Answer')];
    for (const [Workload, vCPUs] of [
      ['a', '1'],
      ['b', '1'],
      ['big', '9'],
    ]) {
      await submit(request, 'Add to a batch', { Workload, vCPUs, Memory: '0' });
      await expectText(batch).toContain(`${Workload} 1 ${vCPUs} VCPU`);
    }
    await press(batch, 'Try the batch');
    await expectText(answer).toMatch(/dry run.* placed a .* placed b .* refused big/);
    expect((await cell.get('/v1/workloads')).items).toEqual([]);
    await answer.getByRole('link', { name: 'h1' }).first().click();
    await card(page, 'Inventory').waitFor();
    await page.goBack();
    await press(batch, 'Boot the batch');
    await expectText(batch.locator('td:first-child')).toBe('big');

    await page.goto(`${cell.url}/#rebalance`);
    const dialog = await openDialog(page, 'Rebalance');
    await submit(dialog, 'Try', { Goal: 'pack' });
    await expectText(dialog).toMatch(/dry run.* hosts in use 2 → 1/);
    expect((await cell.get('/v1/rebalances')).items).toEqual([]);
    await dialog.getByLabel('Most moves').fill('5');
    await expectText(dialog).toContain('before you changed the fields');
    await press(dialog, 'Rebalance');
    await expectText(page.getByRole('main')).toContain('0 of 1 move done, 1 moving');
    await expect.poll(() => dialog.getByRole('button').allInnerTexts()).toEqual(['Close']);
    await press(dialog, 'Close');
    await submitDialog(page, 'Finish moves');
    await expectText(page.getByRole('main')).toContain('finished 1 of 1 move done');
  });
});
