import type { Allocations } from '@berth/contracts';
import { importPlacement } from '@berth/openstack';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import { expect } from 'vitest';
import { agrees, candidatesFor } from './candidates.ts';
import { candidatesAllowingFor, DIFFERENCES, type Site } from './differences.ts';
import type { PlacementServer } from './placement-server.ts';
import { bootOf, type Request } from './request.ts';

export const AGREED = 'agreed as asked';
export const DISAGREED = 'disagreed';
export const SEVERAL = 'several differences at once';

export interface Comparison {
  readonly request: Request;
  /** Berth's choice. Undefined when it refused. */
  readonly allocations: Allocations | undefined;
  /** AGREED, DISAGREED, or the difference that had to be allowed for. */
  readonly verdict: string;
}

/** Runs the work against a cell into which all of the Placement has been imported. */
export async function withImport<T>(
  placement: PlacementServer,
  work: (cell: VirtualCluster) => Promise<T>,
): Promise<T> {
  const { messages, notes } = await importPlacement(placement);
  expect(notes).toEqual([]);
  const cell = await startVirtualCluster();
  try {
    for await (const result of cell.send(messages)) expect(result.reason).toBeUndefined();
    return await work(cell);
  } finally {
    await cell.stop();
  }
}

export async function compare(request: Request, cell: VirtualCluster, site: Site): Promise<Comparison> {
  const { status, placements, reason } = await cell.sendOne(bootOf(request));
  if (status !== 'placed') expect(reason?.code, reason?.message).toMatch(/^no-(match|capacity)$/);
  const allocations = placements?.[0]?.allocations;
  return { request, allocations, verdict: await verdictOn(request, allocations, site) };
}

async function verdictOn(
  request: Request,
  allocations: Allocations | undefined,
  site: Site,
): Promise<string> {
  const plainly = agrees(allocations, await candidatesFor(site.placement, request));
  const touching = DIFFERENCES.filter((difference) => difference.touches(request, site.fleet));
  if (touching.length === 0) return plainly ? AGREED : DISAGREED;
  // Even after a plain agreement: a quirk that hides a candidate could hide a wrong refusal too.
  if (!agrees(allocations, await candidatesAllowingFor(touching, request, site))) return DISAGREED;
  if (plainly) return AGREED;
  for (const difference of touching) {
    if (agrees(allocations, await candidatesAllowingFor([difference], request, site))) return difference.name;
  }
  return SEVERAL;
}
