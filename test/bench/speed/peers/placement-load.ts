// Writes the work straight into Placement's empty tables: through its API a large fleet would take too long.
import { uuidOf } from '../../../peers/fleet.ts';
import type { Resident, Work } from '../work.ts';
import { CLASSES, type Host } from './hosts.ts';
import { OWNER, traitOf } from './placement-requests.ts';
import type { Postgresql } from './postgresql.ts';

type Row = Readonly<Record<string, string | number>>;
/** The key of the row of that name. */
type Keys = (name: string) => string;

export async function loadWork(database: Postgresql, work: Work, hosts: readonly Host[]): Promise<void> {
  await database.run(namedRows(work, hosts));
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
    hosts.flatMap((host) =>
      rowsOf(host).map((row) => ({ ...row, resource_provider_id: provider(host.name) })),
    );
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
      work.residents.map(({ name }) => ({ uuid: uuidOf(name), generation: 1, ...owner })),
    ),
    copy(
      'allocations',
      work.residents.flatMap((resident) => allocationRows(resident, provider, resourceClass)),
    ),
    // So that no clean-up after the load falls into a measure.
    'VACUUM ANALYZE; CHECKPOINT;',
  ];
  await database.run(script.join('\n'));
}

/** Nova mirrors a zone into Placement as one more aggregate. */
export function aggregateUuidsOf(host: Host): string[] {
  return [`zone-${host.zone}`, ...host.aggregates].map(uuidOf);
}

/** The rows that others refer to. */
function namedRows({ shapes }: Work, hosts: readonly Host[]): string {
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

function allocationRows(resident: Resident, provider: Keys, resourceClass: Keys): Row[] {
  const consumer = uuidOf(resident.name);
  return CLASSES.map((name) => ({
    consumer_id: consumer,
    resource_provider_id: provider(resident.host),
    resource_class_id: resourceClass(name),
    used: resident.shape.resources[name],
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

/** No value of the work needs escaping. */
function copy(table: string, rows: readonly Row[]): string {
  const [first] = rows;
  if (first === undefined) return '';
  const createdAt = new Date().toISOString();
  const lines = rows.map((row) => [createdAt, ...Object.values(row)].join('\t'));
  return `COPY ${table} (created_at, ${Object.keys(first).join(', ')}) FROM STDIN;\n${lines.join('\n')}\n\\.\n`;
}
