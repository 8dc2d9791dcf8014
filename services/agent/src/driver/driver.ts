import { type Allocations, describeIssues } from '@berth/api';
import { allocations, amount, name } from '@berth/api/fields';
import { type Context, Notifier } from '@berth/base';
import { z } from 'zod';

/** What a driver stores with each thing that it starts, and gives back in `list`. The agent has no other state. */
export const labelSchema = z.object({
  /** The same for an instance through its moves and restarts. A host runs at most one thing for each. */
  uid: z.guid(),
  /** The ledger that issued the claim id. Both are empty while an adoption is under way. */
  cell: z.string(),
  claim: z.string(),
  host: name,
  workload: name,
  tenant: name.optional(),
  instance: amount,
  allocations,
});
export type Label = z.output<typeof labelSchema>;

export interface AssignedInstance {
  readonly label: Label;
  /** A caller's text, which no one has checked. */
  readonly spec: unknown;
  /** For a gang, the host of each instance by its number. It is null for one that has ended. */
  readonly peers?: ReadonlyArray<string | null>;
}

export const LOCAL_STATES = ['starting', 'running', 'stopped', 'moved', 'finished', 'failed'] as const;

export interface LocalInstance {
  readonly label: Label;
  /**
   * - `starting`: an earlier run of the agent began a start or a move, which goes on.
   * - `stopped`: it doesn't run, and didn't end by itself: it was stopped, or the host has rebooted.
   * - `moved`: another host has fetched it.
   * - `finished`: it ended by itself, and must not run again.
   * - `failed`: it crashed, and should run elsewhere.
   */
  readonly state: (typeof LOCAL_STATES)[number];
  /** It runs, but an interrupted call has left a mark that would hide its end. `update` clears that. */
  readonly needsUpdate?: true;
  readonly exitCode?: number;
  readonly message?: string;
}

export interface StopOptions {
  /** How long it may take to shut down, before it is killed. */
  readonly graceMs: number;
  /** It may start here again, so it keeps its disks and its label, and is then listed as `stopped` or not at all. */
  readonly keepData: boolean;
}

/** Something that runs on the host, and that the agent didn't start. */
export interface AdoptableInstance {
  readonly name: string;
  readonly allocations: Allocations;
  /** The label that it has already: from another cell, or from an adoption that is not complete. */
  readonly label?: Label;
  /** Stores the label with it, or removes its label. It keeps running. */
  setLabel(label: Label | undefined): Promise<void>;
}

/**
 * Runs one host's instances. The agent makes one call at a time for each `uid`, and any number for different ones. It
 * may be killed during any call, and then decides by the next `list`. An error's message is shown to the workload's
 * owner. A call ends early when its context's signal aborts.
 */
export interface Driver {
  /** All that has a label. It rejects if it can't tell, because a missing instance would be started again. */
  list(context: Context): Promise<LocalInstance[]>;
  /**
   * Calls back whenever `list` may have changed by itself, until the signal aborts. It is called again if it rejects.
   */
  watch(onChange: () => void, context: Context): Promise<void>;
  /** Resolves once it runs. It replaces an instance with this `uid` that doesn't run, and keeps that one's data. */
  start(instance: AssignedInstance, context: Context): Promise<void>;
  /** Gives a running instance the new label and its allocations. Resolves to false if that takes a restart. */
  update(current: Label, wanted: AssignedInstance, context: Context): Promise<boolean>;
  /** Resolves once nothing of it runs. It may be in any state, or gone. */
  stop(label: Label, options: StopOptions, context: Context): Promise<void>;
  /** Fetches a running instance from another host. Without this, it stops there, and then starts here. */
  move?(instance: AssignedInstance, from: string, context: Context): Promise<void>;
  /** Cleans a bare-metal node after the instance with this claim id. */
  clean?(claim: string, context: Context): Promise<void>;
  /** Deletes this cell's data in pools that no instance holds a share for. `sharesOf` gives the `uid`s that do. */
  prunePools?(sharesOf: (pool: string) => Promise<PoolShares>, context: Context): Promise<void>;
  /** All that runs, with a label or without. */
  listAdoptable?(context: Context): Promise<AdoptableInstance[]>;
}

export interface PoolShares {
  readonly cell: string;
  readonly shares: readonly string[];
}

export function parseSpec<Schema extends z.ZodType>(schema: Schema, spec: unknown, driver: string): z.output<Schema> {
  const parsed = schema.safeParse(spec ?? {});
  if (parsed.success) return parsed.data;
  throw new Error(`the ${driver} driver can't use its spec: ${describeIssues(parsed.error).message}`);
}

/** A name for its files or its domain, which people can recognize and no program can misread. */
export function localNameOf(label: Label): string {
  return `berth-${shortNameOf(label)}-${label.uid.replaceAll('-', '').slice(0, 16)}`;
}

export function shortNameOf({ workload, instance }: Label): string {
  return `${workload.replace(/[^\w.]+/g, '-').slice(0, 32)}-${instance}`;
}

/** The `watch` of a driver that gets no events. */
export async function tick(intervalMs: number, onTick: () => void, { clock, signal }: Context): Promise<void> {
  while (!signal.aborted) {
    await new Notifier(clock).wait(signal, intervalMs);
    onTick();
  }
}
