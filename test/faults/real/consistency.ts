import { formatPosition, type Page, type Result, type WorkloadDocument } from '@berth/api';
import type { AuditReport } from '@berth/audit';
import { expect } from 'vitest';
import { at, readToEnd } from '../../../packages/transport/src/testing/records.fixture.ts';
import { berth } from '../../cli/berth.fixture.ts';
import { type RunningCell, WAIT_OPTIONS } from '../../harness/running-cell.ts';
import type { Deployment } from './deployment.ts';
import { FLEET, SLOTS_PER_HOST } from './traffic.ts';

/** Stops the load, and checks that nothing was lost, duplicated or overcommitted. Returns a summary line. */
export async function expectConsistentState(deployment: Deployment): Promise<string> {
  const { cell, traffic } = deployment;
  await traffic.finish();
  const results = await expectOneAnswerEach(cell);
  const effects = results.filter(({ repeat }) => !repeat);
  expect(duplicatesIn(effects.map(({ workload, id }) => `${workload} ${id}`))).toEqual([]);
  expect(duplicatesIn(effects.flatMap(({ placements = [] }) => placements.map(({ claim }) => claim)))).toEqual([]);
  // Every host must have been full at some point, or the run would prove nothing.
  expect(peakUse(effects)).toEqual(Object.fromEntries(FLEET.map(({ provider }) => [provider, SLOTS_PER_HOST])));
  await expectGatewayToAgree(deployment);
  const { judged, sequence } = await expectCleanAudit(cell);
  expect(deployment.unexpectedExits).toEqual([]);
  return `${results.length} requests, ${results.length - effects.length} of them repeats; ${judged} of ${sequence} commits audited`;
}

/** Checks by position in the topic, so that a lost request is noticed even though its caller sent it again. */
async function expectOneAnswerEach(cell: RunningCell): Promise<Result[]> {
  const positions: string[] = [];
  for (const partition of (await cell.log.endOffsets('requests')).keys()) {
    for (const { offset } of await readToEnd(cell.log, at('requests', 0, partition)))
      positions.push(formatPosition(at('requests', offset, partition)));
  }
  let results: Result[] = [];
  const unanswered = async (): Promise<string[]> => {
    results = (await cell.results()).filter(({ position }) => position?.startsWith('requests:'));
    const answered = new Set(results.map(({ position }) => position));
    return positions.filter((position) => !answered.has(position));
  };
  await expect.poll(unanswered, WAIT_OPTIONS).toEqual([]);
  expect(duplicatesIn(results.map(({ position }) => position))).toEqual([]);
  expect(await cell.read('dead-letters')).toEqual([]);
  return results;
}

/**
 * Each host's peak usage after any commit. It is computed from the results, because compaction may have removed the
 * ledger's history.
 */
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

async function expectGatewayToAgree({ url, traffic }: Deployment): Promise<void> {
  const shown = async (): Promise<unknown> => {
    const { items = [] } = (await (await fetch(`${url}/v1/workloads?limit=1000`)).json()) as Partial<
      Page<WorkloadDocument>
    >;
    return new Map(
      items.map(({ workload, instances }) => [workload, instances.map(({ state: _, ...placement }) => placement)]),
    );
  };
  await expect.poll(shown, WAIT_OPTIONS).toEqual(traffic.held);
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
