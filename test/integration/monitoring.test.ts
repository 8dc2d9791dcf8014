import { readFile } from 'node:fs/promises';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import type { SupervisedProcess } from '../../deploy/local/child-process.ts';
import { BOOT, HOST } from '../cli/berth.fixture.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { logged, logOf, newCell } from './cell.fixture.ts';
import { describeWithPromtool, promtool } from './servers.ts';

const FLAGS = ['--port=0', '--log-level=debug'];

async function urlOf(service: SupervisedProcess): Promise<string> {
  await service.ready;
  const { url, address } = await logged(service, (entry) => Boolean(entry.url ?? entry.address));
  return url ?? `http://127.0.0.1:${address.port}`;
}

const scrape = async (url: string): Promise<string> => (await fetch(`${url}/metrics`)).text();
const namesIn = (text: string): string[] => [...new Set(text.match(/\bberth_[a-z_]+/g))].sort();

async function samples(url: string): Promise<Record<string, number>> {
  const lines = [...(await scrape(url)).matchAll(/^berth_(.+) (\S+)$/gm)];
  return Object.fromEntries(lines.map(([, series, value]) => [series, Number(value)]));
}

describeWithPromtool('monitoring', () => {
  it('the alerts pass their tests', async () => {
    const { stdout } = await execa(promtool(), ['test', 'rules', 'deploy/prometheus/alerts.test.yaml']);
    expect(stdout).toContain('SUCCESS');
    const files = ['deploy/prometheus/alerts.yaml', 'deploy/prometheus/alerts.test.yaml', 'docs/guides/monitoring.md'];
    const [defined, tested, explained] = await Promise.all(
      files.map(async (file) => (await readFile(file, 'utf8')).match(/\bBerth[A-Z]\w+/g)?.sort()),
    );
    expect([tested, explained]).toEqual([defined, defined]);
  });

  it("every service's metrics reflect what happened, and a request's id is in every log", async () => {
    const cell = newCell();
    const [writer, gateway] = [cell.launch('placement-state', ...FLAGS), cell.launch('gateway', ...FLAGS)];
    const [writerUrl, gatewayUrl] = await Promise.all([urlOf(writer), urlOf(gateway)]);
    await cell.sendOne(HOST);
    const body = JSON.stringify({ ...BOOT, id: 'r1', spec: { password: 'hunter2' } });
    const answer = fetch(`${gatewayUrl}/v1/messages`, { method: 'POST', body });
    await expect.poll(() => samples(writerUrl), WAIT_OPTIONS).toMatchObject({ 'lag_records{topic="requests"}': 1 });

    const scheduler = cell.launch('scheduler', ...FLAGS);
    const schedulerUrl = await urlOf(scheduler);
    expect((await answer).status).toBe(200);
    await cell.sendOne({ ...BOOT, workload: 'later', wait: true });
    await cell.sendOne({ ...BOOT, workload: 'tried', dryRun: true });
    await fetch(`${gatewayUrl}/any/path`);

    await expect
      .poll(() => samples(writerUrl), WAIT_OPTIONS)
      .toMatchObject({
        'ready{component="placement-state"}': 1,
        state_active: 1,
        'results_total{status="placed"}': 1,
        'results_total{status="waiting"}': 1,
        'results_total{status="refused"}': 0,
        'result_reasons_total{code="no-capacity"}': 1,
        'lag_records{topic="requests"}': 0,
        'hosts{state="ready"}': 1,
        instances: 1,
        waiting_instances: 1,
        'resource_used{class="VCPU"}': 3,
        'resource_capacity{class="VCPU"}': 4,
      });
    await expect
      .poll(() => samples(schedulerUrl), WAIT_OPTIONS)
      .toMatchObject({
        request_duration_seconds_count: 3,
        scheduler_partitions: 8,
        scheduler_open_requests: 0,
      });
    expect(await samples(gatewayUrl)).toMatchObject({
      'http_requests_total{route="/v1/messages",code="200"}': 1,
      'http_requests_total{route="unknown",code="404"}': 1,
    });

    const [standbyUrl, reporterUrl] = await Promise.all(
      [cell.launch('placement-state', ...FLAGS), cell.launch('compute-reporter', ...FLAGS)].map(urlOf),
    );
    const standby = await samples(standbyUrl);
    expect(standby).toMatchObject({ 'ready{component="placement-state"}': 1, state_active: 0 });
    expect(Object.keys(standby).join()).not.toMatch(/instances|hosts|stale|lag/);
    expect(await samples(reporterUrl)).toMatchObject({ reporter_providers: 1 });

    const pages = await Promise.all([writerUrl, schedulerUrl, gatewayUrl, reporterUrl].map(scrape));
    for (const input of pages) await execa(promtool(), ['check', 'metrics'], { input });
    const used = namesIn(await readFile('deploy/prometheus/alerts.yaml', 'utf8'));
    expect(namesIn(pages.join())).toEqual(expect.arrayContaining(used));
    const documented =
      (await readFile('docs/guides/monitoring.md', 'utf8')) + (await readFile('docs/reference/solver.md', 'utf8'));
    const families = namesIn(
      pages
        .join()
        .match(/# TYPE .*/g)
        .join(),
    );
    expect(families.filter((name) => !documented.includes(name))).toEqual([]);

    const steps = [gateway, scheduler, writer].flatMap(logOf).filter(({ id }) => id === 'r1');
    expect(steps).toMatchObject([
      { msg: 'sent', workload: 'web' },
      { msg: 'got its result', status: 'placed' },
      { msg: 'decided', hosts: ['h1'] },
      { msg: 'answered', status: 'placed' },
    ]);
    expect(cell.services.flatMap(({ lines }) => lines).join()).not.toContain('hunter2');
  });
});
