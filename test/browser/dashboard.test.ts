import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { BOOT, folderWith, HOST, jsonLines, up } from '../cli/berth.fixture.ts';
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

describeInBrowser('the dashboard', () => {
  test('a new user can add hosts, group and limit them, boot, read a refusal and drain a host', async () => {
    const cell = await emptyCell();
    const page = await visit(cell.url);
    await expectText(card(page, 'Map')).toContain('No host has reported yet');
    await submitDialog(page, 'Add hosts', { Names: 'h1\r\n\nh2 \nh3', Zone: 'a', Rack: 'r1' });
    await page.getByRole('application', { name: 'Map of 3 hosts' }).waitFor();
    await submitDialog(page, 'Add hosts', { Names: 'h4\nh1' });
    await expectText(page.getByRole('dialog')).toMatch(/Nothing was sent:\s*h1 exists already/);
    await page.keyboard.press('Escape');

    await goTo(page, 'Aggregates');
    await submitDialog(page, 'New aggregate', { Name: 'small', Hosts: 'h1\nh2\nh3' });
    await submitDialog(page, 'Set a limit', { Value: '1' });
    await expectText(card(page, 'Limits and metadata')).toContain('max_instances_per_host 1');

    await goTo(page, 'Try or boot');
    const [request, answer] = [card(page, 'Request'), card(page, 'Answer')];
    await submit(request, 'Try', { Workload: 'web' });
    await expectText(answer).toContain('room for 3 like it');
    expect((await cell.get('/v1/workloads')).items).toEqual([]);
    await submit(request, 'Boot', { Instances: '2' });
    await expectText(answer).toMatch(/placed web .* #0 h1 .* #1 h2/);
    await submit(request, 'Boot', { Workload: 'db' });
    await expectText(answer).toMatch(/refused db no-capacity .* all hosts 3 left instance limit −3 0 left/);

    await goTo(page, 'Providers');
    await page.getByRole('link', { name: 'h1', exact: true }).click();
    await expectText(card(page, 'Effective limits')).toContain('maxInstances 1 aggregate small');
    await submitDialog(page, 'Drain');
    await expectText(card(page, 'Drain')).toMatch(/1 on the way .* web #0 h3/);
    await submitDialog(page, 'Finish moves');
    await expectText(card(page, 'Drain')).toContain('nothing is left here');
    expect((await cell.get('/v1/workloads/web')).instances).toMatchObject([{ host: 'h3' }, { host: 'h2' }]);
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
    await expectText(card(page, 'Drain')).toContain('web #0 h3');
    const table = card(page, 'Instances').locator('.table');
    expect(await table.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
    await submitDialog(page, 'Finish moves');
    await expectText(card(page, 'Drain')).toContain('nothing is left here');
  });

  test('the map can be navigated by keyboard, and colours a host by its utilization in either theme', async () => {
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

  test('user-supplied text is never treated as markup, on any page', async () => {
    const odd = '<img src=x>"&?#/%';
    const cell = await emptyCell();
    const page = await visit(`${cell.url}/#events`);
    const main = page.getByRole('main');
    await expectText(main).toContain('Listening');
    await cell.post([
      hostIn(odd, odd, odd),
      { type: 'aggregate.set', aggregate: odd, providers: [odd], metadata: { [odd]: odd } },
      { ...BOOT, workload: odd, tenant: odd },
      { ...BOOT, workload: `${odd}2`, wait: true },
    ]);
    await expectText(main).toContain(`placed ${odd} on ${odd}`);
    await goTo(page, 'Waiting');
    await expectText(main).toMatch(/%2 .* no-capacity .* lacks 2 VCPU/);
    for (const [section, text] of [
      ['Providers', `rack ${odd}`],
      ['Aggregates', `${odd} ${odd} Remove`],
      ['Workloads', `It is on ${odd}`],
    ] as const) {
      await goTo(page, section);
      await main.getByRole('link', { name: odd, exact: true }).first().click();
      await expectText(main).toContain(text);
      expect(await main.locator('img').count()).toBe(0);
    }
  });

  test('filters follow the URL, and changing a filter returns to the first page', async () => {
    const cell = await emptyCell();
    await cell.post(Array.from({ length: 60 }, (_, index) => hostIn(`h${index + 10}`, 'a', `r${index % 2}`)));
    const page = await visit(`${cell.url}/#providers?zone=a`);
    const names = page.locator('td:first-child');
    await page.getByRole('button', { name: 'Next' }).click();
    await expectText(names).toMatch(/^h60 /);
    await page.getByLabel('rack').fill('r1');
    await page.keyboard.press('Enter');
    await expectText(names).toMatch(/^h11 h13 /);
    expect(page.url()).toBe(`${cell.url}/#providers?zone=a&rack=r1`);
    await goTo(page, 'Providers');
    await expectText(names).toMatch(/^h10 h11 /);
    expect(await page.getByLabel('rack').inputValue()).toBe('');

    const main = page.getByRole('main');
    await page.goto(`${cell.url}/#providers?name=..`);
    await expectText(main).toContain(`can't hold the name ".."`);

    const streams: string[] = [];
    page.on('request', (request) => request.url().includes('/v1/events') && streams.push(request.url()));
    await page.goto(`${cell.url}/#events?topics=requests`);
    await expectText(main).toContain('Listening');
    await page.getByLabel('Filter').pressSequentially('A"b');
    await cell.post([BOOT, { ...BOOT, workload: 'a"b' }]);
    await expectText(main.getByRole('listitem')).toMatch(/^\S+ boot a"b /);
    expect(await main.getByRole('listitem').count()).toBe(1);
    expect(streams).toEqual([`${cell.url}/v1/events?topic=requests`]);
  });

  test('a policy setting is edited in the form in which it is shown, and an empty value restores the default', async () => {
    const cell = await emptyCell();
    await cell.post({
      type: 'policy.set',
      policy: { maxLoad: 2, allocationRatios: { VCPU: 4, DISK_GB: 2 } },
    });
    const page = await visit(`${cell.url}/#policy`);
    const changes = {
      strategy: 'pack',
      maxInstancesPerHost: '3',
      maxLoad: '',
      allocationRatios: '{"VCPU": 8}',
    };
    for (const [setting, Value] of Object.entries(changes)) {
      await page.getByRole('button', { name: `Change ${setting}` }).click();
      await submit(page.getByRole('dialog'), 'Change', { Value });
      await page.getByRole('dialog').waitFor({ state: 'hidden' });
    }
    expect((await cell.get('/v1/policy')).set).toEqual({
      strategy: 'pack',
      maxInstancesPerHost: 3,
      allocationRatios: { VCPU: 8 },
    });
  });

  test('it asks for a token, and says what the token does not allow', async () => {
    const [read, tenant] = ['a-token-that-may-read', 'a-token-of-one-tenant'];
    const tokens = jsonLines({ token: read, role: 'read' }, { token: tenant, role: 'caller', tenant: 'acme' });
    const cell = await emptyCell({ BERTH_TOKENS_FILE: join(await folderWith({ tokens }), 'tokens') });
    const page = await visit(cell.url);
    const main = page.getByRole('main');
    await submit(main, 'Sign in', { Token: 'wrong' });
    await expectText(main).toContain("doesn't know that token");
    await submit(main, 'Sign in', { Token: read });
    await submitDialog(page, 'Add hosts', { Names: 'h1' });
    await expectText(page.getByRole('dialog')).toContain('the read role may send nothing');
    await page.reload();
    await expectText(card(page, 'Map')).toContain('No host has reported yet');
    await page.getByRole('button', { name: 'Sign out' }).click();
    await submit(main, 'Sign in', { Token: tenant });
    await expectText(main).toContain('Nothing has been booted yet');
    await expectText(page.getByRole('navigation', { name: 'Sections' })).not.toMatch(/Fleet|Providers|Policy/);
    await goTo(page, 'Tenants');
    await expectText(main).toContain('Yours has no settings');
    expect(await page.getByRole('button', { name: 'New tenant' }).count()).toBe(0);
    await page.goto(`${cell.url}/#policy`);
    await expectText(main).toContain('Not allowed');
  });

  test('it marks its data as stale during a gateway outage, and recovers afterwards', async () => {
    const variables = { BERTH_DATA_DIR: await folderWith() };
    const first = await up(variables);
    await first.post(HOST);
    const page = await visit(first.url);
    const map = page.getByRole('application', { name: 'Map of 1 host' });
    await map.waitFor();
    const json = { error: { code: 'unavailable', message: 'Kafka is away' } };
    await page.route('**/readyz', (route) => route.fulfill({ status: 503, json }));
    await expectText(page.getByRole('banner')).toContain('Stale');
    await expectText(page.getByRole('main')).toMatch(/isn't ready:\s*Kafka is away/);
    const degraded = { status: 'degraded', problems: [{ code: 'no-scheduler', message: 'no scheduler is running' }] };
    await page.route('**/readyz', (route) => route.fulfill({ json: degraded }));
    await expectText(page.getByRole('main')).toMatch(/has a problem:\s*no scheduler is running/);
    await page.unrouteAll();
    await first.stop();
    await expectText(page.getByRole('banner')).toContain('Disconnected');
    await expectText(card(page, 'Map')).toContain('Stale');
    expect(await map.isVisible()).toBe(true);
    const second = await up({ ...variables, BERTH_PORT: new URL(first.url).port });
    await expectText(page.locator('body')).not.toMatch(/Stale|Disconnected/);
    await second.post(BOOT);
    await expectText(card(page, 'Latest results')).toContain('placed web on h1');
  });

  test('the demo prints its URL, keeps the charts moving, and finishes a drain by itself', async () => {
    const demo = await up({}, '--demo');
    const page = await visit(/http\S+/.exec(await demo.lineWith('The dashboard is at'))?.[0] ?? '');
    await expectText(card(page, 'Latest results')).toMatch(/placed (ci|etl)-\d+ on vm-/);
    await expectText(card(page, 'Rate')).toMatch(/placed\D*\d/);
    await expectText(card(page, 'Latency')).toContain('99th percentile');
    await page.goto(`${demo.url}/#providers?name=vm-a01`);
    await submitDialog(page, 'Drain');
    await expectText(card(page, 'Drain')).toContain('nothing is left here');
  });
});

describeInBrowser('the history page', () => {
  test('is linked from a workload that is gone and from its host, and filters by time', async () => {
    const cell = await emptyCell();
    await cell.post([HOST, { ...BOOT, workload: '<b>web' }, { type: 'release', workload: '<b>web' }]);
    const page = await visit(`${cell.url}/#workloads?name=${encodeURIComponent('<b>web')}`);
    const main = page.getByRole('main');
    await main.getByRole('link', { name: 'History' }).click();
    await expectText(main).toMatch(/released <b>web operator #0 on h1 .* placed <b>web operator #0 on h1; boot/);
    await page.goto(`${cell.url}/#providers?name=h1`);
    await main.getByRole('link', { name: 'History' }).click();
    await expectText(main).toMatch(/released .* placed .* provider.added h1/);
    await main.getByLabel('to', { exact: true }).fill('2001-01-01T03:00');
    await expectText(main).toContain('Nothing here matches');
  });
});
