import { join } from 'node:path';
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

describeInBrowser('the dashboard', () => {
  test('a new user can add hosts, group and limit them, boot, read a refusal and drain a host', async () => {
    const cell = await emptyCell();
    const page = await visit(cell.url);
    await expectText(card(page, 'Map')).toContain('No host has reported yet');
    await submitDialog(page, 'Add hosts', { Names: 'h1\r\n\nh2 \nh3', Zone: 'a', Rack: 'r1' });
    await page.getByRole('application', { name: 'Map of 3 hosts' }).waitFor();
    await submitDialog(page, 'Add hosts', { Names: 'h4\nh1' });
    await expectText(page.getByRole('dialog')).toMatch(/1 done, 1 refused.* h1 exists already/);
    await page.keyboard.press('Escape');
    await cell.post({ type: 'provider.delete', provider: 'h4' });

    await goTo(page, 'Aggregates');
    await submitDialog(page, 'New aggregate', { Name: 'small', Hosts: 'h1\nh2\nh3' });
    await submitDialog(page, 'Set limits', { 'Most instances': '1' });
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
    await expectText(card(page, 'Drain')).toMatch(/1 on the way .* web #0 h1 h3/);
    await submitDialog(page, 'Finish moves');
    await expectText(card(page, 'Drain')).toContain('nothing is left here');
    expect((await cell.get('/v1/workloads/web')).instances).toMatchObject([{ host: 'h3' }, { host: 'h2' }]);
  });

  test('user-supplied text is never treated as markup, on any page', async () => {
    const odd = '<img src=x>"&?#/%';
    const cell = await emptyCell();
    const page = await visit(`${cell.url}/#events`);
    const main = page.getByRole('main');
    await expectText(main).toContain('Listening');
    await cell.post([
      { ...HOST, provider: odd, topology: { zone: odd, rack: odd } },
      { type: 'aggregate.set', aggregate: odd, providers: [odd], metadata: { [odd]: odd } },
      { ...BOOT, workload: odd, tenant: odd },
      { ...BOOT, workload: `${odd}2`, wait: true },
    ]);
    await expectText(main).toContain(`placed ${odd} on ${odd}`);
    await goTo(page, 'Waiting');
    await expectText(main).toMatch(/%2 .* no-capacity .* lacks 2 VCPU/);
    for (const [section, text] of [
      ['Providers', `rack ${odd}`],
      ['Aggregates', `Value ${odd} ${odd}`],
      ['Workloads', `It is on ${odd}`],
    ] as const) {
      await goTo(page, section);
      await main.getByRole('link', { name: odd, exact: true }).first().click();
      await expectText(main).toContain(text);
      expect(await main.locator('img').count()).toBe(0);
    }
  });

  test('a filter of the events keeps their stream', async () => {
    const cell = await emptyCell();
    const page = await visit(`${cell.url}/#policy`);
    const main = page.getByRole('main');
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
    await main.getByRole('heading', { name: 'Workloads' }).waitFor();
    await goTo(page, 'Try or boot');
    await page.getByRole('button', { name: 'Sign out' }).click();
    await main.getByRole('heading', { name: 'Sign in' }).waitFor();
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
    await expectText(page.getByLabel('Alerts')).toMatch(/isn't ready:\s*Kafka is away/);
    const degraded = { status: 'degraded', problems: [{ code: 'no-scheduler', message: 'no scheduler is running' }] };
    await page.route('**/readyz', (route) => route.fulfill({ json: degraded }));
    await expectText(page.getByLabel('Alerts')).toMatch(/has a problem:\s*no scheduler is running/);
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

  test('it gives up the reads that a hung server never answers, as soon as the server is back', async () => {
    const cell = await emptyCell();
    const page = await visit(`${cell.url}/#providers`);
    await expectText(page.getByRole('main')).toContain('No provider has reported yet');
    // Only the probe may time out, so that nothing but the recovery can end the other reads.
    await page.evaluate(() => {
      const timeout = AbortSignal.timeout.bind(AbortSignal);
      AbortSignal.timeout = (ms) => timeout(ms > 10_000 ? 3_600_000 : ms);
    });
    const abandoned: string[] = [];
    page.on('requestfailed', (request) => abandoned.push(new URL(request.url()).pathname));
    let hangs = true;
    await page.route(/readyz|v1/, (route) => (hangs ? undefined : route.continue()));
    await expectText(page.locator('body')).toMatch(/Disconnected.* Stale: as of/);
    await cell.post(HOST);
    abandoned.length = 0;
    hangs = false;
    await expectText(page.getByRole('banner')).toContain('Live');
    await expectText(page.getByRole('table')).toContain('h1');
    expect(abandoned).toContain('/v1/providers');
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
