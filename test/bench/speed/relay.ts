// The baseline: Berth's topics, hops, records and transactions, on Berth's own Kafka transport and so with its
// compression and its overlapping commits. It validates nothing, decides nothing, and keeps no state and no view.
// Usage: relay.ts scheduler|placement-state BROKERS CELL
import { randomBytes } from 'node:crypto';
import type { Position, Resources, Topic } from '@berth/api';
import { systemClock } from '@berth/base';
import { COMMIT_KEY, type Entity, entityKey, instanceKey, ledgerRecord, workloadKey } from '@berth/state';
import { CommitQueue, KafkaLog, type LogSlice, type OutgoingRecord, type TimedRecord } from '@berth/transport';
import { pino } from 'pino';

const [role, brokers = '', cell = ''] = process.argv.slice(2);
const HOSTS = 10_000;
/** The length of an idempotency key in the ledger, without its outcome. */
const RECEIPT_LENGTH = 24;
const STARTED_SIZE: Resources = { VCPU: 4, MEMORY_MB: 16_384, DISK_GB: 80 };

const log = new KafkaLog({ brokers: brokers.split(','), cell, logger: pino({ enabled: false }) });
const { signal } = new AbortController();
let [sequence, claims] = [0, 0];

async function* follow(topics: readonly Topic[]): AsyncIterable<LogSlice[]> {
  const cursors: Array<Omit<Position, 'offset'> & { offset: number }> = [];
  for (const topic of topics)
    for (const [partition, offset] of (await log.endOffsets(topic)).entries())
      cursors.push({ topic, partition, offset });
  console.log('ready');
  for (const reader = log.reader(); ; ) {
    const slices = await reader.poll(cursors, 1000, signal);
    for (const cursor of cursors)
      cursor.offset =
        slices.find(({ topic, partition }) => topic === cursor.topic && partition === cursor.partition)?.next ??
        cursor.offset;
    yield slices;
  }
}

function claimFor({ offset, value, time, sentAt }: TimedRecord, partition: number): OutgoingRecord {
  const request = JSON.parse(String(value));
  const { id, workload, resources } = request;
  const host = `host-${(offset * 7919) % HOSTS}`;
  const placements = resources && [{ instance: 0, host, allocations: allocationsOn(host, resources) }];
  const source = { partition, from: offset, offset, time, sentAt };
  const claim = { type: placements ? 'claim' : 'referral', placements, v: 1, id, workload, source, request, by: cell };
  return { topic: 'claims', key: workload, value: JSON.stringify(claim) };
}

function allocationsOn(host: string, resources: Resources): Record<string, Resources> {
  return { [host]: resources };
}

/** The next fetch overlaps the append. */
async function forwardRequests(): Promise<void> {
  let appending: Promise<unknown> | undefined;
  for await (const slices of follow(['requests'])) {
    const records = slices.flatMap(({ records, partition }) => records.map((record) => claimFor(record, partition)));
    await appending;
    if (records.length > 0) appending = log.append(records);
  }
}

function put(entity: Entity): OutgoingRecord {
  return ledgerRecord(entityKey(entity), entity);
}

function settle({ value }: TimedRecord, time: number, floors: Map<number, number>, records: OutgoingRecord[]): void {
  const { source, request, placements } = JSON.parse(String(value));
  const { id, workload, resources, capabilities, groups, spec } = request;
  const place = placements && { claim: `c${++claims}`, ...placements[0] };
  const outcome = place ? { status: 'placed', placements: [place], spec } : { status: 'released', instances: [0] };
  const position = `requests:${source.partition}:${source.offset}`;
  const result = { type: 'result', id, workload, ...outcome, position, sequence };
  records.push({ topic: 'results', key: workload, value: JSON.stringify(result) });
  floors.set(source.partition, source.offset + 1);
  if (place) {
    const definition = { resources, capabilities, groups, spec };
    records.push(put({ type: 'workload', workload, id, arrival: claims, definition }));
    records.push(put({ type: 'instance', workload, ...place, claimedAt: time, state: 'starting' }));
  } else {
    records.push(ledgerRecord(instanceKey(workload, 0), undefined), ledgerRecord(workloadKey(workload), undefined));
  }
}

/** Only the realistic load sends reports to the relay, and Berth records each of those. */
function recordOfReport({ value }: TimedRecord, claimedAt: number): OutgoingRecord {
  const { type, provider, load, ioOps, workload, instance, claim } = JSON.parse(String(value));
  if (type === 'provider.heartbeat') return put({ type: 'condition', provider, load, ioOps });
  const place = { claim, host: provider, allocations: allocationsOn(provider, STARTED_SIZE), claimedAt };
  return put({ type: 'instance', workload, instance, ...place, state: 'running' });
}

async function commitInputs(): Promise<void> {
  const commits = new CommitQueue(await log.writer(), systemClock);
  const positions = { reports: 0, commands: 0, claims: 0 };
  void commits.run(signal);
  for await (const slices of follow(['reports', 'claims'])) {
    const time = Date.now();
    const records: OutgoingRecord[] = [];
    const floors = new Map<number, number>();
    let settled = 0;
    sequence += 1;
    for (const { topic, records: inputs, next } of slices) {
      positions[topic as keyof typeof positions] = next;
      if (topic === 'reports') for (const input of inputs) records.push(recordOfReport(input, time));
      else for (settled = 0; settled < inputs.length; settled++) settle(inputs[settled], time, floors, records);
    }
    if (records.length === 0) continue;
    for (const [partition, floor] of floors) records.push(put({ type: 'window', partition, floor, settled: [] }));
    // Random, because digests don't compress.
    const digests = randomBytes(0.75 * RECEIPT_LENGTH * settled).toString('base64');
    const receipts = Array.from(
      { length: settled },
      (_, index) => `${digests.slice(index * RECEIPT_LENGTH, (index + 1) * RECEIPT_LENGTH)}@${claims}`,
    );
    if (settled > 0) records.push(put({ type: 'receipts', sequence, time, receipts }));
    const counts = { changes: records.length - settled, claimsIssued: claims, arrivals: claims };
    records.push(ledgerRecord(COMMIT_KEY, { type: 'commit', ledger: cell, sequence, time, positions, ...counts }));
    commits.add(records, () => {});
    await commits.untilRoom(signal);
  }
}

await log.connect();
await (role === 'scheduler' ? forwardRequests() : commitInputs());
