import type { AuditReport } from '@berth/audit';
import { formatPosition, type Page, type Result, type WorkloadDocument } from '@berth/contracts';
import { expect } from 'vitest';
import { at, readToEnd } from '../../../packages/log/src/reading.fixture.ts';
import { berth } from '../../cli/berth.fixture.ts';
import { PATIENCE, type RunningCell } from '../../integration/running-cell.ts';
import type { Site } from './site.ts';
import { FLEET, SLOTS_PER_HOST } from './traffic.ts';

/** Ends the load, and checks that nothing was lost, doubled or overcommitted. Gives a line of figures. */
export async function expectSoundBooks(site: Site): Promise<string> {
  const { cell, traffic } = site;
  await traffic.finish();
  const results = await expectOneAnswerEach(cell);
  const effects = results.filter(({ repeat }) => !repeat);
  expect(duplicatesIn(effects.map(({ workload, id }) => `${workload} ${id}`))).toEqual([]);
  expect(
    duplicatesIn(effects.flatMap(({ placements = [] }) => placements.map(({ claim }) => claim))),
  ).toEqual([]);
  // Every host was full at some time, or the run would show nothing.
  expect(peakUse(effects)).toEqual(
    Object.fromEntries(FLEET.map(({ provider }) => [provider, SLOTS_PER_HOST])),
  );
  await expectGatewayToAgree(site);
  const { judged, sequence } = await expectCleanAudit(cell);
  expect(site.deaths).toEqual([]);
  return `${results.length} requests, ${results.length - effects.length} of them repeats; ${judged} of ${sequence} commits audited`;
}

/** This goes by the topic, so a request that was lost is missed even though its caller sent it again. */
async function expectOneAnswerEach(cell: RunningCell): Promise<Result[]> {
  const positions: string[] = [];
  for (const partition of (await cell.log.ends('requests')).keys()) {
    for (const { offset } of await readToEnd(cell.log, at('requests', 0, partition)))
      positions.push(formatPosition(at('requests', offset, partition)));
  }
  let results: Result[] = [];
  const unanswered = async (): Promise<string[]> => {
    results = (await cell.results()).filter(({ position }) => position?.startsWith('requests:'));
    const answered = new Set(results.map(({ position }) => position));
    return positions.filter((position) => !answered.has(position));
  };
  await expect.poll(unanswered, PATIENCE).toEqual([]);
  expect(duplicatesIn(results.map(({ position }) => position))).toEqual([]);
  expect(await cell.read('dead-letters')).toEqual([]);
  return results;
}

/** The most that each host held after any commit, by the results alone: compaction may have taken the ledger's history. */
function peakUse(effects: readonly Result[]): Record<string, number> {
  const releasesFirst = ({ status }: Result): number => (status === 'released' ? 0 : 1);
  const inOrder = effects.toSorted(
    (a, b) => Number(a.sequence) - Number(b.sequence) || releasesFirst(a) - releasesFirst(b),
  );
  const hostsOf = new Map<string | undefined, string[]>();
  const [use, peak]: [Record<string, number>, Record<string, number>] = [{}, {}];
  for (const { workload, status, placements } of inOrder) {
    if (placements)
      hostsOf.set(
        workload,
        placements.map(({ host }) => host),
      );
    for (const host of hostsOf.get(workload) ?? []) {
      use[host] = (use[host] ?? 0) + (status === 'released' ? -1 : 1);
      peak[host] = Math.max(peak[host] ?? 0, use[host]);
    }
  }
  return peak;
}

async function expectGatewayToAgree({ url, traffic }: Site): Promise<void> {
  const shown = async (): Promise<unknown> => {
    const { items = [] } = (await (await fetch(`${url}/v1/workloads?limit=1000`)).json()) as Partial<
      Page<WorkloadDocument>
    >;
    return new Map(
      items.map(({ workload, instances }) => [
        workload,
        instances.map(({ state: _, ...placement }) => placement),
      ]),
    );
  };
  await expect.poll(shown, PATIENCE).toEqual(traffic.held);
}

async function expectCleanAudit({ variables }: RunningCell): Promise<AuditReport> {
  const { stdout, stderr, exitCode } = await berth(['audit', '--json'], { env: variables });
  expect(stdout, stderr).not.toBe('');
  const report: AuditReport = JSON.parse(stdout);
  expect({ ...report, exitCode }).toMatchObject({
    violations: [],
    flags: [],
    view: { sequence: expect.any(Number) },
    exitCode: 0,
  });
  return report;
}

function duplicatesIn<Item>(items: readonly Item[]): Item[] {
  const seen = new Set<Item>();
  return items.filter((item) => seen.has(item) || !seen.add(item));
}
