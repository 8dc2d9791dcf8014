import type { Allocations, Assignment, AssignmentsDocument } from '@berth/api';
import { type Context, getOrInsert, groupBy, Notifier, retryForever, runUntilFirstExit } from '@berth/base';
import type { AssignedInstance, Driver, Label, LocalInstance, PoolShares } from '../driver/driver.ts';
import { AssignmentFeed, type FollowAssignments } from './assignment-feed.ts';
import { isActive, labelOf, nextStep, type Observed, type Report, type Step } from './next-step.ts';
import { type Operation, Operations } from './operations.ts';
import { PoolPruner } from './pool-pruner.ts';

/** In case the driver misses a change. */
const LIST_INTERVAL_MS = 60_000;
/** About three minutes. After a reboot a network or a mount may be late, and a failure would give up the local data. */
const RESTART_RETRIES = 9;
/** No `uid` has this form. */
const CLEANING = 'cleaning';

type HostReport =
  | (Report & Pick<Label, 'workload' | 'tenant' | 'instance' | 'claim'>)
  | { readonly type: 'provider.cleaned'; readonly claim: string };

/** The cell, as one host sees it. */
export interface HostConnection {
  readonly assignments: FollowAssignments;
  /** Resolves once the cell has answered, however long that takes. */
  report(report: HostReport, context: Context): Promise<void>;
  shares(pool: string, context: Context): Promise<PoolShares>;
}

export interface HostLoopOptions {
  readonly host: string;
  readonly driver: Driver;
  readonly connection: HostConnection;
  readonly graceMs: number;
  /** Also remove the instances that were started for another ledger or host name. */
  readonly removeUnknown: boolean;
  readonly onAssignments: (document: AssignmentsDocument) => void;
}

interface Memory extends Observed {
  lastReport?: { readonly type: Report['type']; readonly claim: string; readonly revision: number };
}

/** Makes one host run what its assignments list. It does nothing before the first list, and leaves all as it is. */
export class HostLoop {
  readonly #options: HostLoopOptions;
  readonly #context: Context;
  readonly #changed: Notifier;
  readonly #pruner: PoolPruner;
  readonly #operations = new Operations(() => this.#wake());
  readonly #memories = new Map<string, Memory>();
  readonly #feed: AssignmentFeed;
  #cell: string | undefined;
  #isOutdated = false;
  #cleaned: string | undefined;
  instances: readonly LocalInstance[] = [];
  /** The instances that this cell doesn't know, and that are left alone. */
  unknown: readonly Label[] = [];

  constructor(options: HostLoopOptions, context: Context) {
    this.#options = options;
    this.#context = context;
    this.#changed = new Notifier(context.clock);
    this.#feed = new AssignmentFeed(options.connection.assignments, (each) => this.#onDocument(each), context);
    this.#pruner = new PoolPruner(options.driver, options.connection.shares, context);
  }

  get ready(): boolean {
    return this.#feed.wasEverConfirmed;
  }

  get failingOperations(): number {
    return this.#operations.failing;
  }

  run(): Promise<void> {
    const { driver } = this.#options;
    return runUntilFirstExit(this.#context, [
      (context) => retryForever('the assignments', () => this.#feed.run(context), context),
      (context) => retryForever('the driver', () => driver.watch(() => this.#wake(), context), context),
      (context) => this.#reconcileAtEachChange(context),
      (context) => this.#pruner.run(context),
    ]).finally(() => this.#operations.abortAll());
  }

  #wake(): void {
    this.#isOutdated = true;
    this.#changed.notify();
  }

  #onDocument(document: AssignmentsDocument): void {
    if (document.cell !== this.#cell) this.#memories.clear();
    this.#cell = document.cell;
    this.#options.onAssignments(document);
    this.#operations.abortUnwanted();
    this.#wake();
  }

  async #reconcileAtEachChange(context: Context): Promise<void> {
    await this.#changed.until(() => this.#feed.latest !== undefined, context.signal);
    for (;;) {
      this.#isOutdated = false;
      // The list may show these as they were in the middle of their operation.
      const busy = this.#operations.busyKeys;
      this.instances = await retryForever('the driver', () => this.#options.driver.list(context), context);
      context.signal.throwIfAborted();
      this.#reconcile(this.#feed.latest as AssignmentsDocument, busy);
      if (!this.#isOutdated) await this.#changed.wait(context.signal, LIST_INTERVAL_MS);
    }
  }

  #reconcile(document: AssignmentsDocument, busy: ReadonlySet<string>): void {
    const due = this.#dueOperations(document, busy);
    this.#operations.forget((key) => !busy.has(key) && !due.has(key));
    const hasEnded = [...busy].some((key) => !this.#operations.busyKeys.has(key));
    // What an operation has just left behind shows only in the next list, and may have to stop.
    const mustWait = hasEnded && !this.#feed.isConfirmed;
    const isStopping =
      mustWait || this.#operations.isFreeingCapacity || [...due.values()].some((each) => each.freesCapacity?.());
    for (const [key, operation] of due)
      if (!(isStopping && operation.needsCapacity)) this.#operations.begin(key, operation, this.#context);
    if (!isStopping) this.#feed.confirm();
  }

  #dueOperations(document: AssignmentsDocument, busy: ReadonlySet<string>): Map<string, Operation> {
    const { host, driver } = this.#options;
    const { cell, cleaning } = document;
    const listed = groupBy(document.assignments, ({ uid }) => uid);
    const locals = new Map(this.instances.map((local) => [local.label.uid, local]));
    this.#noteUnknown(
      this.instances.map(({ label }) => label).filter((label) => !listed.has(label.uid) && !this.#isOwn(label)),
    );
    for (const uid of this.#memories.keys()) if (!listed.has(uid)) this.#memories.delete(uid);
    const due = new Map<string, Operation>();
    for (const uid of new Set([...listed.keys(), ...locals.keys()])) {
      if (busy.has(uid)) continue;
      const [assignments, local] = [listed.get(uid) ?? [], locals.get(uid)];
      const memory = getOrInsert(this.#memories, uid, (): Memory => ({}));
      if (local?.state === 'running') memory.running = local.label.claim;
      const isOwn = local !== undefined && this.#isOwn(local.label, assignments);
      const step = nextStep({ cell, host, movesLive: !!driver.move, assignments, local, isOwn, observed: memory });
      const operation = step && this.#operationFor(step, memory, document);
      if (operation) due.set(uid, operation);
    }
    if (cleaning !== undefined && cleaning !== this.#cleaned && !busy.has(CLEANING))
      due.set(CLEANING, this.#cleaning(cleaning));
    return due;
  }

  /**
   * A wiped, restored or mistaken cell lists nothing of what runs here, which must not end it. A document without a
   * cell says that another machine is this host now. A label without one is an adoption that the cell has yet to
   * accept.
   */
  #isOwn({ cell, host }: Label, assignments: readonly Assignment[] = []): boolean {
    if (cell === '') return false;
    if (this.#options.removeUnknown && assignments.length === 0) return true;
    return host === this.#options.host && (cell === this.#cell || this.#cell === '');
  }

  #isActive({ uid }: Label): boolean {
    return this.instances.some((local) => local.label.uid === uid && isActive(local));
  }

  #noteUnknown(unknown: readonly Label[]): void {
    const added = unknown.filter(({ uid, cell }) => cell !== '' && !this.unknown.some((known) => known.uid === uid));
    for (const label of added)
      this.#context.logger.warn(
        { ...fieldsOf(label), host: label.host },
        'leaving an instance alone that was started for another ledger or host name; see --remove-unknown',
      );
    this.unknown = unknown;
  }

  #operationFor(step: Step, memory: Memory, document: AssignmentsDocument): Operation | undefined {
    if (step.action === 'stop') {
      const { label, keepData } = step;
      return {
        description: `stop ${nameOf(label)}`,
        // If only its files are left and can't be removed, that must not hold up the host.
        freesCapacity: () =>
          !this.#feed.latest?.assignments.some(({ claim }) => claim === label.claim) &&
          (this.#isActive(label) || this.#operations.failuresOf(label.uid) === 0),
        isWanted: () => true,
        run: (context) => this.#stop(label, keepData, memory, context),
      };
    }
    const { assignment } = step;
    const { spec, peers, claim, from, to } = assignment;
    const instance = { label: labelOf(assignment, { cell: document.cell, host: this.#options.host }), spec, peers };
    const isWanted = (): boolean =>
      this.#feed.latest?.cell === document.cell &&
      this.#feed.latest.assignments.some(
        (each) =>
          each.claim === claim &&
          (step.action !== 'move' || each.from === from) &&
          (step.action !== 'report' || each.to === to),
      );
    const common = { description: `${step.action} ${nameOf(assignment)}`, isWanted };
    if (step.action === 'report') return this.#reporting(step, memory, document.revision, common);
    if (step.action === 'reread') {
      const run = async ({ signal }: Context): Promise<void> => {
        await this.#feed.reread(signal);
        memory.running = undefined;
      };
      return { ...common, run };
    }
    const run = (context: Context): Promise<void> => this.#bringUp(step, instance, memory, context);
    if (step.action !== 'update' || !isAnyLower(assignment.allocations, step.label.allocations))
      return { ...common, needsCapacity: true, run };
    // A resize that keeps failing must not let one caller hold up the host.
    return { ...common, freesCapacity: () => this.#operations.failuresOf(assignment.uid) === 0, run };
  }

  #reporting(
    { assignment, report: content, afterMs }: Extract<Step, { action: 'report' }>,
    memory: Memory,
    revision: number,
    common: Omit<Operation, 'run'>,
  ): Operation | undefined {
    const { type, exitCode, message: cause } = content;
    const fields = fieldsOf(assignment);
    const isRepeat = memory.lastReport?.type === type && memory.lastReport.claim === fields.claim;
    // A claim that is still listed after it has ended may have been reported while the cell had no use for that.
    if (isRepeat && (type === 'instance.started' || memory.lastReport?.revision === revision)) return undefined;
    const run = async (context: Context): Promise<void> => {
      if (afterMs) await new Notifier(context.clock).wait(context.signal, afterMs);
      context.signal.throwIfAborted();
      if (type !== 'instance.started' && !isRepeat) context.logger.info({ ...fields, exitCode, cause }, type);
      await this.#options.connection.report({ ...content, ...fields }, context);
      memory.lastReport = { type, claim: fields.claim, revision };
    };
    return { ...common, run };
  }

  async #stop(label: Label, keepData: boolean, memory: Memory, context: Context): Promise<void> {
    const { driver, graceMs } = this.#options;
    const wasActive = this.#isActive(label);
    memory.running = undefined;
    await driver.stop(label, { graceMs, keepData }, context);
    if (wasActive) context.logger.info(fieldsOf(label), 'stopped');
    if (!keepData) this.#pruner.noteRemoval(label);
  }

  async #bringUp(
    step: Extract<Step, { action: 'start' | 'move' | 'update' }>,
    instance: AssignedInstance,
    memory: Memory,
    context: Context,
  ): Promise<void> {
    const { driver } = this.#options;
    const { label } = instance;
    if (step.action === 'update') {
      if (await driver.update(step.label, instance, context)) context.logger.info(fieldsOf(label), 'updated');
      else await this.#stop(step.label, true, memory, context);
      return;
    }
    try {
      await (step.action === 'move' ? driver.move?.(instance, step.from, context) : driver.start(instance, context));
      Object.assign(memory, { running: label.claim, lastReport: undefined });
      context.logger.info(fieldsOf(label), step.action === 'move' ? 'moved here' : 'started');
    } catch (error) {
      const hasRun =
        step.assignment.state === 'running' && this.instances.some((local) => local.label.uid === label.uid);
      if (context.signal.aborted || (hasRun && this.#operations.failuresOf(label.uid) < RESTART_RETRIES)) throw error;
      memory.failure = { claim: label.claim, message: (error as Error).message };
    }
  }

  #cleaning(claim: string): Operation {
    const { driver, connection } = this.#options;
    const run = async (context: Context): Promise<void> => {
      if (!driver.clean) throw new Error('the driver has no way to clean a node');
      await driver.clean(claim, context);
      await connection.report({ type: 'provider.cleaned', claim }, context);
      this.#cleaned = claim;
    };
    return {
      description: 'clean the node',
      needsCapacity: true,
      isWanted: () => this.#feed.latest?.cleaning === claim,
      run,
    };
  }
}

type Named = Pick<Label, 'workload' | 'tenant' | 'instance' | 'claim'>;

function fieldsOf({ workload, tenant, instance, claim }: Named): Named {
  return { workload, tenant, instance, claim };
}

function nameOf({ workload, instance }: Named): string {
  return `${workload} #${instance}`;
}

function isAnyLower(after: Allocations, before: Allocations): boolean {
  const amounts = new Map(Object.entries(after));
  return Object.entries(before).some(([provider, held]) =>
    Object.entries(held).some(([resourceClass, amount]) => (amounts.get(provider)?.[resourceClass] ?? 0) < amount),
  );
}
