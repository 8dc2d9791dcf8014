// Writes the dataset directly into Placement's empty tables. Loading a large fleet through the API is too slow.
import { uuidOf } from '../../../peers/fleet.ts';
import type { RunningInstance, SyntheticDataset } from '../../datasets/synthetic.ts';
import { CLASSES, type Host } from './hosts.ts';
import { OWNER, traitOf } from './placement-requests.ts';
import type { Postgresql } from './postgresql.ts';

type Row = Readonly<Record<string, string | number>>;
/** Returns the primary key of the row with this name. */
type Keys = (name: string) => string;

export async function loadDataset(
  database: Postgresql,
  dataset: SyntheticDataset,
  hosts: readonly Host[],
): Promise<void> {
  await database.run(referencedRows(dataset, hosts));
  const provider = await keysOf(database, 'resource_providers', 'name');
  const resourceClass = await keysOf(database, 'resource_classes', 'name');
  const trait = await keysOf(database, 'traits', 'name');
  const aggregate = await keysOf(database, 'placement_aggregates', 'uuid');
  const owner = {
    project_id: (await keysOf(database, 'projects', 'external_id'))(OWNER.project_id),
    user_id: (await keysOf(database, 'users', 'external_id'))(OWNER.user_id),
    consumer_type_id: (await keysOf(database, 'consumer_types', 'name'))(OWNER.consumer_type),
  };
  const ofHosts = (rowsOf: (host: Host) => Row[]): Row[] =>
    hosts.flatMap((host) => rowsOf(host).map((row) => ({ ...row, resource_provider_id: provider(host.name) })));
  const script = [
    copy(
      'inventories',
      ofHosts((host) => inventoryRows(host, resourceClass)),
    ),
    copy(
      'resource_provider_traits',
      ofHosts((host) => host.capabilities.map((name) => ({ trait_id: trait(traitOf(name)) }))),
    ),
    copy(
      'resource_provider_aggregates',
      ofHosts((host) => aggregateUuidsOf(host).map((uuid) => ({ aggregate_id: aggregate(uuid) }))),
    ),
    copy(
      'consumers',
      dataset.instances.map(({ name }) => ({ uuid: uuidOf(name), generation: 1, ...owner })),
    ),
    copy(
      'allocations',
      dataset.instances.flatMap((instance) => allocationRows(instance, provider, resourceClass)),
    ),
    // Run maintenance now, so that it doesn't happen during a measurement.
    'VACUUM ANALYZE; CHECKPOINT;',
  ];
  await database.run(script.join('\n'));
}

/** Nova mirrors a zone into Placement as one more aggregate. */
export function aggregateUuidsOf(host: Host): string[] {
  return [`zone-${host.zone}`, ...host.aggregates].map(uuidOf);
}

function referencedRows({ shapes }: SyntheticDataset, hosts: readonly Host[]): string {
  const capabilities = new Set([
    ...hosts.flatMap((host) => host.capabilities),
    ...shapes.flatMap((shape) => shape.capabilities?.require ?? []),
  ]);
  return [
    copy(
      'resource_providers',
      hosts.map(({ name }, index) => ({
        id: index + 1,
        root_provider_id: index + 1,
        name,
        uuid: uuidOf(name),
        generation: 1,
      })),
    ),
    `SELECT setval('resource_providers_id_seq', ${hosts.length});`,
    copy(
      'traits',
      [...capabilities].map((name) => ({ name: traitOf(name) })),
    ),
    copy(
      'placement_aggregates',
      [...new Set(hosts.flatMap(aggregateUuidsOf))].map((uuid) => ({ uuid })),
    ),
    copy('projects', [{ external_id: OWNER.project_id }]),
    copy('users', [{ external_id: OWNER.user_id }]),
    copy('consumer_types', [{ name: OWNER.consumer_type }]),
  ].join('\n');
}

function inventoryRows({ inventory }: Host, resourceClass: Keys): Row[] {
  return CLASSES.map((name) => ({
    resource_class_id: resourceClass(name),
    total: inventory[name],
    reserved: 0,
    min_unit: 1,
    max_unit: inventory[name],
    step_size: 1,
    allocation_ratio: 1,
  }));
}

function allocationRows(instance: RunningInstance, provider: Keys, resourceClass: Keys): Row[] {
  const consumer = uuidOf(instance.name);
  return CLASSES.map((name) => ({
    consumer_id: consumer,
    resource_provider_id: provider(instance.host),
    resource_class_id: resourceClass(name),
    used: instance.shape.resources[name],
  }));
}

async function keysOf(database: Postgresql, table: string, column: string): Promise<Keys> {
  const rows = await database.run(`SELECT ${column}, id FROM ${table};`);
  const keys = new Map(rows.map(([name, key]) => [name, key]));
  return (name) => {
    const key = keys.get(name);
    if (key === undefined) throw new Error(`Placement's ${table} lack ${name}`);
    return key;
  };
}

/** No value in the dataset needs escaping. */
function copy(table: string, rows: readonly Row[]): string {
  const [first] = rows;
  if (first === undefined) return '';
  const createdAt = new Date().toISOString();
  const lines = rows.map((row) => [createdAt, ...Object.values(row)].join('\t'));
  return `COPY ${table} (created_at, ${Object.keys(first).join(', ')}) FROM STDIN;\n${lines.join('\n')}\n\\.\n`;
}
