import type { Plugins } from '@berth/engine';
import { type Fleet, LEDGER_FORMAT } from '@berth/state';

/** Yields a header, and then the ledger's records of the fleet without specs, in small groups. */
export function* fleetRecords(fleet: Fleet, plugins: Plugins, withWorkloads: boolean): Generator<object[]> {
  const names = Object.entries(plugins).map(([kind, all]: [string, Array<{ name: string }>]) => [
    kind,
    all.map(({ name }) => ({ name })),
  ]);
  yield [{ time: fleet.time, plugins: Object.fromEntries(names) }];
  const versioned = (entity: object): object => ({ v: LEDGER_FORMAT, ...entity });
  for (const entities of [fleet.providerEntities(), fleet.externalNames.entities(), fleet.tenants.entities()])
    for (const entity of entities) yield [versioned(entity)];
  for (const { entity, instances, waits } of withWorkloads ? fleet.workloads() : []) {
    const withoutSpec = { ...entity, definition: { ...entity.definition, spec: undefined } };
    yield [withoutSpec, ...instances.values(), ...waits.values()].map(versioned);
  }
}
