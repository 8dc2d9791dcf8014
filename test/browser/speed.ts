// Measures the dashboard on 10,000 hosts with 100,000 workloads, in headless Chromium without a GPU.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { obtainProgram } from '../../deploy/local/programs.ts';
import { parseLogLine, startService } from '../../deploy/local/service-process.ts';
import { launchChromium } from './chromium.ts';

const [ZONES, RACKS, HOSTS_PER_RACK] = [4, 250, 40];
const SMALL_WORKLOADS = 100_000;
const FRAMES = 600;
const REPEATS = 5;

type Interaction = 'point' | 'scroll' | 'search';

function fleet(): object[] {
  return Array.from({ length: RACKS * HOSTS_PER_RACK }, (_, index) => {
    const rack = Math.floor(index / HOSTS_PER_RACK);
    const topology = { zone: `z${rack % ZONES}`, rack: `r${rack}` };
    return { type: 'provider.inventory', provider: `h${index}`, inventory: { VCPU: 64 }, topology };
  });
}

function workloads(): object[] {
  return Array.from({ length: RACKS }, (_, rack) => ({
    type: 'boot',
    workload: `w${rack}`,
    count: 1 + ((rack * 37) % 150),
    resources: { VCPU: 16 },
    topology: { rack: `r${rack}` },
  }));
}

function smallWorkloads(first: number): object[] {
  return Array.from({ length: 5000 }, (_, index) => ({
    type: 'boot',
    workload: `vm${first + index}`,
    tenant: `t${index % 50}`,
    resources: { VCPU: 1 + (index % 2) },
  }));
}

/** Runs in the page: follows a link, and returns the time until its data is there and a frame has been drawn. */
async function timeToShow(hash: string): Promise<number> {
  location.hash = 'nowhere';
  while (document.querySelector('h1')) await new Promise(requestAnimationFrame);
  const start = performance.now();
  location.hash = hash;
  const isLoading = () => [...document.querySelectorAll('p.empty')].some((each) => each.textContent === 'Loading…');
  while (!document.querySelector('h1') || isLoading()) await new Promise(requestAnimationFrame);
  if (document.querySelector('.notice')) throw new Error(`${hash}: ${document.querySelector('.notice')?.textContent}`);
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}

async function measurePages(page: Page): Promise<void> {
  const lists = ['providers', 'providers?sort=-use', 'providers?search=99', 'workloads', 'workloads?sort=-instances'];
  const others = ['maintenance', 'tenants', 'waiting', 'bookings', 'usage', 'history', 'policy', 'spare'];
  for (const hash of ['fleet', ...lists, 'providers?name=h1', 'workloads?name=vm1', ...others]) {
    const times: number[] = [];
    for (let repeat = 0; repeat < REPEATS; repeat++) times.push(await page.evaluate(timeToShow, hash));
    const [, , median, , max] = times.sort((a, b) => a - b).map((ms) => ms.toFixed(0));
    console.log(`#${hash}: median ${median} ms, at most ${max} ms`);
  }
}

async function measureSelection(page: Page): Promise<void> {
  await page.evaluate(timeToShow, 'providers');
  await page.getByLabel('Select this page').check();
  const start = performance.now();
  await page.getByRole('button', { name: 'Select all pages' }).click();
  await page.getByText('10,000 selected').waitFor();
  const selected = performance.now();
  await page.getByRole('button', { name: 'Disable' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Disable' }).click();
  await page.getByText('providers: applied').waitFor();
  const [selectMs, disableMs] = [selected - start, performance.now() - selected].map((ms) => ms.toFixed(0));
  console.log(`Selecting all hosts: ${selectMs} ms; disabling them: ${disableMs} ms`);
}

/** Performs one interaction in each frame while the page keeps polling the map. Returns the times between frames. */
function frameTimes(page: Page, interaction: Interaction): Promise<number[]> {
  return page.evaluate(
    async ([what, frames]) => {
      const map = document.querySelector('.map') as HTMLElement;
      const search = document.querySelector('[type=search]') as HTMLInputElement;
      const { left, top } = map.getBoundingClientRect();
      const times: number[] = [];
      for (let frame = 0; frame <= frames; frame++) {
        if (what === 'point') {
          const at = { clientX: left + 20 + frame * 2, clientY: top + 40 + frame };
          map.querySelector('canvas')?.dispatchEvent(new MouseEvent('mousemove', at));
        } else if (what === 'scroll') map.scrollTop = (frame * 20) % (map.scrollHeight - map.clientHeight);
        else {
          search.value = frame === frames ? '' : `h${frame % 100}`;
          search.dispatchEvent(new Event('input'));
        }
        times.push(await new Promise<number>(requestAnimationFrame));
      }
      return times.slice(1).map((time, index) => time - (times[index] as number));
    },
    [interaction, FRAMES] as const,
  );
}

/** The page's work is measured in CPU time, which other programs on the machine hardly affect. */
async function measure(page: Page, title: string, interaction: Interaction): Promise<void> {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const times = (await frameTimes(page, interaction)).sort((a, b) => a - b);
  const { metrics } = await session.send('Performance.getMetrics');
  const workMs = (1000 * Number(metrics.find(({ name }) => name === 'TaskDuration')?.value)) / FRAMES;
  const at = (share: number) => `${times[Math.floor(share * FRAMES)]?.toFixed(0)} ms`;
  console.log(`${title}: median ${at(0.5)}, 99th percentile ${at(0.99)}, ${workMs.toFixed(1)} ms of work a frame`);
  await session.detach();
}

const folder = await mkdtemp(join(tmpdir(), 'berth-dashboard-'));
const cell = startService(['up'], { variables: { BERTH_PORT: '0', BERTH_DATA_DIR: folder } });
const browser = await launchChromium(await obtainProgram('chromium'));
try {
  await cell.ready;
  const url = String(cell.lines.map(parseLogLine).find((entry) => entry.url)?.url);
  const small = Array.from({ length: SMALL_WORKLOADS / 5000 }, (_, part) => smallWorkloads(5000 * part));
  for (const messages of [fleet(), workloads(), ...small]) {
    const response = await fetch(`${url}/v1/messages?together=true`, {
      method: 'POST',
      body: JSON.stringify(messages),
    });
    if (!response.ok) throw new Error(await response.text());
  }
  const page = await browser.newPage({ viewport: { width: 1440, height: 1000 } });
  await page.goto(url);
  await page.getByRole('application', { name: 'Map of 10000 hosts' }).waitFor();
  console.log(`From opening the page to the map: ${(await page.evaluate(() => performance.now())).toFixed(0)} ms`);
  await measure(page, 'Pointing', 'point');
  await measure(page, 'Typing a name, with all hosts in sight', 'search');
  for (let step = 0; step < 4; step++) await page.getByRole('button', { name: 'Zoom in' }).click();
  await measure(page, 'Scrolling, zoomed in', 'scroll');
  await measurePages(page);
  await measureSelection(page);
} finally {
  await Promise.all([browser.close(), cell.stop()]);
  await rm(folder, { recursive: true });
}
