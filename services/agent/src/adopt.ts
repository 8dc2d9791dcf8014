import { randomUUID } from 'node:crypto';
import type { AssignmentsDocument } from '@berth/api';
import { instanceUid } from '@berth/api/instance-uid';
import { type Context, FatalError } from '@berth/base';
import { type Berth, Rejected } from '@berth/client/library';
import type { AdoptableInstance, Driver } from './driver/driver.ts';

export interface Adoption {
  readonly name: string;
  /** Undefined if it is in the cell now. */
  readonly refusal?: string;
}

/** Enters each running instance that the cell doesn't know as a workload of its own name. It can be run again. */
export async function* adoptAll(
  { host, driver, berth }: { host: string; driver: Driver; berth: Berth },
  { cell, assignments }: AssignmentsDocument,
  context: Context,
): AsyncIterable<Adoption> {
  if (cell === '') throw new FatalError(`another machine is the host ${host}; see "berth status"`);
  const known = new Set(assignments.map(({ uid }) => uid));
  for (const instance of (await driver.listAdoptable?.(context)) ?? []) {
    const { label } = instance;
    if (label && (known.has(label.uid) || label.cell === cell)) continue;
    yield { name: instance.name, refusal: await adopt(instance, host, berth) };
  }
}

/**
 * The label comes first, and has no claim yet. An agent never stops such an instance, and takes it over once its `uid`
 * is listed. No caller can name that `uid` beforehand, as it comes from a random id.
 */
async function adopt(instance: AdoptableInstance, host: string, berth: Berth): Promise<string | undefined> {
  const { name: workload, allocations, label: previous } = instance;
  const [id, tenant] = [randomUUID(), previous?.tenant];
  const identity = { workload, tenant, instance: 0 };
  await instance.setLabel({
    ...identity,
    uid: instanceUid({ ...identity, id }),
    cell: '',
    claim: '',
    host,
    allocations,
  });
  const { reason } = await berth
    .command(
      {
        type: 'workload.adopt',
        id,
        workload,
        tenant,
        capabilities: { require: ['driver:libvirt'] },
        placements: [{ instance: 0, host, allocations }],
      },
      { retries: 5 },
    )
    .catch((error: Error) => {
      if (error instanceof Rejected) return { reason: error };
      throw error;
    });
  if (reason) await instance.setLabel(previous);
  return reason?.message;
}
