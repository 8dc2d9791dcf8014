import type { UsageDocument } from '@berth/api';
import type { Commit, Entity, InstanceEntity } from '@berth/state/formats';
import type { LogRecord } from '@berth/transport';

/** The usage between two times, summed instance by instance from an uncompacted ledger. It shares no code. */
export function usageFromLedger(records: readonly LogRecord[], from: number, to: number): UsageDocument['items'] {
  const entities = new Map<string, Entity>();
  const totals = new Map<string, bigint>();
  let held: Array<[key: string, amount: number]> = [];
  let since = from;
  const countUntil = (time: number): void => {
    const end = Math.min(Math.max(time, since), to);
    for (const [key, amount] of held) totals.set(key, (totals.get(key) ?? 0n) + BigInt(amount) * BigInt(end - since));
    since = end;
  };
  for (const { key, value } of records) {
    const entity: Entity | Commit | undefined = value ? JSON.parse(String(value)) : undefined;
    if (!entity) entities.delete(String(key));
    else if (entity.type !== 'commit') entities.set(String(key), entity);
    else {
      countUntil(entity.time);
      held = [...entities.values()].flatMap((each) => (each.type === 'instance' ? heldBy(each, entities) : []));
    }
  }
  countUntil(to);
  return [...totals]
    .filter(([, total]) => total > 0)
    .sort(([one], [other]) => Buffer.compare(Buffer.from(one), Buffer.from(other)))
    .map(([key, total]) => {
      const [tenant, resourceClass] = key.split('\n') as [string, string];
      return { ...(tenant && { tenant }), class: resourceClass, hours: Number(total) / 3_600_000 };
    });
}

function heldBy(instance: InstanceEntity, entities: ReadonlyMap<string, Entity>): Array<[string, number]> {
  const workload = entities.get(JSON.stringify(['workload', instance.workload]));
  const tenant = workload?.type === 'workload' ? workload.definition.tenant : undefined;
  const ends = [instance, instance.move ?? instance].map(({ allocations }) => Object.values(allocations));
  return [...new Set(ends.flat().flatMap(Object.keys))].map((name) => {
    const sums = ends.map((amounts) => amounts.reduce((sum, each) => sum + (each[name] ?? 0), 0));
    return [`${tenant ?? ''}\n${name}`, Math.max(...sums)];
  });
}
