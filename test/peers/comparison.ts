import type { Allocations } from '@berth/api';
import { takeOverPlacement } from '@berth/openstack';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import { expect } from 'vitest';
import { agrees, candidatesFor } from './candidates.ts';
import { candidatesAllowingFor, DIFFERENCES, type PlacementTarget } from './differences.ts';
import type { PlacementServer } from './placement-server.ts';
import { bootOf, type Request } from './request.ts';

export const AGREED = 'agreed as asked';
export const DISAGREED = 'disagreed';
export const SEVERAL = 'several differences at once';

export interface Comparison {
  readonly request: Request;
  /** Berth's choice. Undefined when it refused. */
  readonly allocations: Allocations | undefined;
  /** AGREED, DISAGREED, or the name of the known difference that explains the mismatch. */
  readonly outcome: string;
}

/** Imports the Placement into a new cell, and runs the work against that cell. */
export async function withImport<T>(
  placement: PlacementServer,
  work: (cell: VirtualCluster) => Promise<T>,
): Promise<T> {
  const { messages, notes } = await takeOverPlacement(placement);
  expect(notes).toEqual([]);
  const cell = await startVirtualCluster();
  try {
    for await (const result of cell.send(messages)) expect(result.reason).toBeUndefined();
    return await work(cell);
  } finally {
    await cell.stop();
  }
}

export async function compare(request: Request, cell: VirtualCluster, target: PlacementTarget): Promise<Comparison> {
  const { status, placements, reason } = await cell.sendOne(bootOf(request));
  if (status !== 'placed') expect(reason?.code, reason?.message).toMatch(/^no-(match|capacity)$/);
  const allocations = placements?.[0]?.allocations;
  return { request, allocations, outcome: await outcomeOf(request, allocations, target) };
}

async function outcomeOf(
  request: Request,
  allocations: Allocations | undefined,
  target: PlacementTarget,
): Promise<string> {
  const agreesAsAsked = agrees(allocations, await candidatesFor(target.placement, request));
  const applicable = DIFFERENCES.filter((difference) => difference.appliesTo(request, target.fleet));
  if (applicable.length === 0) return agreesAsAsked ? AGREED : DISAGREED;
  // Check this even if the two agreed as asked, because a Placement quirk that hides a candidate could also hide a
  // wrong refusal by Berth.
  if (!agrees(allocations, await candidatesAllowingFor(applicable, request, target))) return DISAGREED;
  if (agreesAsAsked) return AGREED;
  for (const difference of applicable) {
    if (agrees(allocations, await candidatesAllowingFor([difference], request, target))) return difference.name;
  }
  return SEVERAL;
}
