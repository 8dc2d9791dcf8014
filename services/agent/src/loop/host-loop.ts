import type { Assignment, AssignmentsDocument } from '@berth/api';
import { type Context, getOrInsert, groupBy, Notifier, retryForever, runUntilFirstExit } from '@berth/base';
import type { AssignedInstance, Driver, Label, LocalInstance, PoolShares } from '../driver/driver.ts';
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
  /** Asking for the next list confirms that all that was missing from the last one has stopped. */
  assignments(context: Context): AsyncIterable<AssignmentsDocument>;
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
  lastReport?: string;
}

/** Makes one host run what its assignments list. It does nothing before the first list, and leaves all as it is. */
export class HostLoop {
  readonly #options: HostLoopOptions;
  readonly #context: Context;
  readonly #changed: Notifier;
  readonly #pruner: PoolPruner;
  readonly #operations = new Operations(() => this.#wake());
  readonly #memories = new Map<string, Memory>();
  #document: AssignmentsDocument | undefined;
  /** The latest list of which all stops are complete. */
  #confirmed: AssignmentsDocument | undefined;
  #isOutdated = false;
  #cleaned: string | undefined;
  instances: readonly LocalInstance[] = [];
  /** The instances that this cell doesn't know, and that are left alone. */
  unknown: readonly Label[] = [];

  constructor(options: HostLoopOptions, context: Context) {
    this.#options = options;
    this.#context = context;
    this.#changed = new Notifier(context.clock);
    this.#pruner = new PoolPruner(options.driver, options.connection.shares, context);
  }

  get ready(): boolean {
    return this.#confirmed !== undefined;
  }

  get failingOperations(): number {
    return this.#operations.failing;
  }

  run(): Promise<void> {
    const { driver } = this.#options;
    return runUntilFirstExit(this.#context, [
      (context) => retryForever('the assignments', () => this.#follow(context), context),
      (context) => retryForever('the driver', () => driver.watch(() => this.#wake(), context), context),
      (context) => this.#reconcileAtEachChange(context),
      (context) => this.#pruner.run(context),
    ]).finally(() => this.#operations.abortAll());
  }

  #wake(): void {
    this.#isOutdated = true;
    this.#changed.notify();
  }

  async #follow(context: Context): Promise<void> {
    for await (const document of this.#options.connection.assignments(context)) {
      if (document.cell !== this.#document?.cell) this.#memories.clear();
      this.#document = document;
      this.#options.onAssignments(document);
      this.#operations.abortUnwanted();
      this.#wake();
      await this.#changed.until(() => this.#confirmed === document, context.signal);
    }
  }

  async #reconcileAtEachChange(context: Context): Promise<void> {
    await this.#changed.until(() => this.#document !== undefined, context.signal);
    for (;;) {
      this.#isOutdated = false;
      // The list may show these as they were in the middle of their operation.
      const busy = this.#operations.busyKeys;
      this.instances = await retryForever('the driver', () => this.#options.driver.list(context), context);
      context.signal.throwIfAborted();
      this.#reconcile(this.#document as AssignmentsDocument, busy);
      if (!this.#isOutdated) await this.#changed.wait(context.signal, LIST_INTERVAL_MS);
    }
  }

  #reconcile(document: AssignmentsDocument, busy: ReadonlySet<string>): void {
    const due = this.#dueOperations(document, busy);
    this.#operations.forget((key) => !busy.has(key) && !due.has(key));
    const hasEnded = [...busy].some((key) => !this.#operations.busyKeys.has(key));
    // What an operation has just left behind shows only in the next list, and may have to stop.
    const mustWait = hasEnded && this.#confirmed !== document;
    const isStopping =
      mustWait || this.#operations.isFreeingCapacity || [...due.values()].some((each) => each.freesCapacity?.());
    for (const [key, operation] of due)
      if (!(isStopping && operation.needsCapacity)) this.#operations.begin(key, operation, this.#context);
    if (isStopping || this.#confirmed === document) return;
    this.#confirmed = document;
    this.#changed.notify();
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
   * A wiped, restored or mistaken cell lists nothing of what runs here, which must not end it. A document without a cell
   * says that another machine is this host now. A label without one is an adoption that the cell has yet to accept.
   */
  #isOwn({ cell, host }: Label, assignments: readonly Assignment[] = []): boolean {
    const current = this.#document?.cell;
    if (cell === '') return false;
    if (this.#options.removeUnknown && assignments.length === 0) return true;
    return host === this.#options.host && (cell === current || current === '');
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
          !this.#document?.assignments.some(({ claim }) => claim === label.claim) &&
          (this.#isActive(label) || this.#operations.failuresOf(label.uid) === 0),
        isWanted: () => true,
        run: (context) => this.#stop(label, keepData, memory, context),
      };
    }
    const { assignment } = step;
    const { spec, peers, claim, from } = assignment;
    const instance = { label: labelOf(assignment, { cell: document.cell, host: this.#options.host }), spec, peers };
    const isWanted = (): boolean =>
      this.#document?.cell === document.cell &&
      this.#document.assignments.some((each) => each.claim === claim && (step.action !== 'move' || each.from === from));
    const description = `${step.action} ${nameOf(assignment)}`;
    if (step.action !== 'report')
      return {
        description,
        needsCapacity: true,
        isWanted,
        run: (inner) => this.#bringUp(step, instance, memory, inner),
      };

    const { workload, tenant, instance: number } = assignment;
    const report = { ...step.report, workload, tenant, instance: number, claim };
    // A claim that is still listed after it has ended may have been reported while the cell had no use for that.
    const key = [report.type, claim, report.type === 'instance.started' || document.revision].join();
    if (memory.lastReport === key) return undefined;
    const run = async (context: Context): Promise<void> => {
      if (report.type !== 'instance.started' && !memory.lastReport?.startsWith(`${report.type},${claim},`))
        context.logger.info({ ...fieldsOf(assignment), exitCode: report.exitCode, cause: report.message }, report.type);
      await this.#options.connection.report(report, context);
      memory.lastReport = key;
    };
    return { description, isWanted, run };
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
      isWanted: () => this.#document?.cleaning === claim,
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
