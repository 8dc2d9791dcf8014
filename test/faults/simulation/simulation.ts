import { keyOf, labelOf, type Position, type Result, topicOf } from '@berth/api';
import { audit } from '@berth/audit';
import { VirtualClock } from '@berth/base';
import { NEVER_ABORTED } from '../../../packages/transport/src/testing/records.fixture.ts';
import { Rng } from '../../harness/rng.ts';
import { SimulatedBroker } from './broker.ts';
import { ExternalTraffic } from './external-traffic.ts';
import { FaultInjector, InjectedError } from './fault-injector.ts';
import { faultyLog } from './faulty-log.ts';
import { checkHistory } from './history-checker.ts';
import { InvariantChecker } from './invariant-checker.ts';
import { SimulatedProcess } from './process.ts';
import { RunRecorder } from './run-recorder.ts';
import { IDLE_MS, Services, type SimulationDeps } from './services.ts';
import { SOLVER } from './solver.ts';
import { type Message, Traffic } from './traffic.ts';
import { SimulatedViewServer } from './view-server.ts';

const GAPS_MS = [0, 0, 0, 0, 0, 0, 3, 10, 30, 100, 300, 1000, 5000];
/** Longer than the longest pause, late write and restart together. */
const RECOVERY_MS = 60_000;
/** With every fourth seed, another scheduler shares the cell. */
const EXTERNAL_EVERY = 4;

/** Runs one seed: first traffic with injected faults, then a period without faults in which the cell must recover. */
export async function simulate(seed: number, print?: (line: string) => void): Promise<RunRecorder> {
  const simulation = new Simulation(seed, print);
  await simulation.run().catch((error: Error) => simulation.recorder.fail('simulation', String(error.stack)));
  return simulation.recorder;
}

class Simulation implements SimulationDeps {
  readonly clock = new VirtualClock();
  readonly recorder: RunRecorder;
  readonly injector: FaultInjector;
  readonly broker: SimulatedBroker;
  readonly viewServer: SimulatedViewServer;
  readonly #checker: InvariantChecker;
  readonly #services: Services;
  readonly #external: ExternalTraffic | undefined;
  #isInjecting = true;

  constructor(seed: number, print: ((line: string) => void) | undefined) {
    this.recorder = new RunRecorder(this.clock, print);
    this.injector = new FaultInjector(new Rng(seed), (fault) => {
      this.recorder.count(`faults: ${fault}`);
      this.recorder.trace(fault);
    });
    this.broker = new SimulatedBroker(this.injector, this.clock);
    this.viewServer = new SimulatedViewServer(this.injector, this.clock);
    this.#checker = new InvariantChecker(this.recorder);
    this.#services = new Services(this);
    if (seed % EXTERNAL_EVERY === 2)
      this.#external = new ExternalTraffic(this.injector.rng, this.#checker.auditor.state);
  }

  async run(): Promise<void> {
    this.#inBackground(this.#checker.watch(this.broker.log));
    this.#services.start('placement-state');
    this.#services.start('placement-state');
    this.injector.rng.times(2, 3, () => this.#services.start('scheduler'));
    this.#inBackground(this.#probeFreshness());
    await this.#runTraffic();
    this.#isInjecting = false;
    this.injector.disable();
    for (const check of [this.#checkResults, this.#checkController, this.#checkView])
      if (!this.recorder.failure) await check.call(this);
    if (!this.recorder.failure) await checkHistory(this.broker.log, this.clock, this.recorder);
  }

  async #runTraffic(): Promise<void> {
    const { injector, broker, clock } = this;
    const { rng } = injector;
    const traffic = new Traffic(rng, this.#checker.auditor.state, clock);
    for (const message of traffic.initialMessages(rng.pick(['greedy', SOLVER]))) await this.#send(message);
    if (this.#external) await this.#send(this.#external.first());
    await clock.advance(1000);
    for (const message of traffic.racingBoots()) await this.#send(message);
    const rounds = rng.between(10, 40);
    const auditAt = rng.between(0, 2 * rounds);
    const sent: Message[] = [];
    for (let round = 0; round < rounds && !this.recorder.failure; round++) {
      const message = traffic.next();
      sent.push(message);
      await this.#send(message);
      if (this.#external && rng.chance(0.8)) await this.#send(this.#external.next());
      if (injector.shouldInject('repeated message')) await this.#send(rng.pick(sent.slice(-10)));
      if (rng.chance(0.02)) await broker.log.append([{ topic: topicOf(message), key: null, value: '{"type":' }]);
      if (injector.shouldInject('redelivered claims')) await broker.redeliverClaims();
      if (injector.shouldInject('compaction')) await broker.compact();
      this.viewServer.injectFault();
      if (round === auditAt) this.#inBackground(this.#auditLive());
      const gapMs = rng.pick(GAPS_MS);
      if (gapMs > 0) await clock.advance(gapMs);
    }
  }

  /**
   * Checks read-your-writes. A caller boots and releases on a host with one slot, waiting for each result, so only a
   * scheduler with stale state could find the slot taken.
   */
  async #probeFreshness(): Promise<void> {
    await this.#sendAndWait({
      type: 'provider.inventory',
      id: 'probe',
      provider: 'probe',
      inventory: { PROBE: 1 },
    });
    for (let round = 0; round < 3 && this.#isInjecting; round++) {
      const workload = `probe-${round}`;
      const result = await this.#sendAndWait({ type: 'boot', workload, resources: { PROBE: 1 } });
      if (result.status !== 'placed') this.recorder.fail('freshness', JSON.stringify(result));
      await new Promise<void>((resolve) => this.clock.after(this.injector.rng.between(0, 8000), resolve));
      await this.#sendAndWait({ type: 'release', workload });
    }
  }

  /** Runs the audit under the same faults. It must report no false violation. */
  async #auditLive(): Promise<void> {
    const process = new SimulatedProcess(this.injector, this.clock);
    try {
      const { violations, view } = await audit(
        faultyLog(this.broker, process),
        this.viewServer.connect(process),
        NEVER_ABORTED,
      );
      if ('sequence' in view) this.recorder.count('live views compared');
      for (const { message } of violations) this.recorder.fail('audit', message);
    } catch (error) {
      if (!(error instanceof InjectedError)) throw error;
    }
  }

  async #checkResults(): Promise<void> {
    await this.clock.advance(RECOVERY_MS);
    const { unanswered } = this.#checker.results;
    if (unanswered.length > 0) this.recorder.fail('answered', `no result for ${unanswered.join(', ')}`);
  }

  /**
   * Replaces the schedulers. If an old one missed a change, or still counted capacity for a dead claim, the new one
   * finds work to do.
   */
  async #checkController(): Promise<void> {
    const { auditor } = this.#checker;
    const issued = auditor.commit?.claimsIssued;
    this.#services.replaceAtOnce('scheduler');
    await this.clock.settle();
    if (auditor.commit?.claimsIssued !== issued)
      this.recorder.fail('controller', 'a new scheduler placed what the old ones had left');
  }

  async #checkView(): Promise<void> {
    // A writer that was fenced while idle only finds out at its next commit, so cause one.
    await this.#send({ type: 'policy.set', policy: {} });
    await this.clock.advance(IDLE_MS);
    const { violations, view, sequence } = await audit(this.broker.log, this.viewServer.view, NEVER_ABORTED);
    for (const { rule, message } of violations) this.recorder.fail(rule, message);
    if (!('sequence' in view) || view.sequence !== sequence)
      this.recorder.fail('view', `at commit ${sequence}, it is not in step: ${JSON.stringify(view)}`);
    else await this.#checker.external.checkAssignments(this.viewServer.view);
  }

  async #sendAndWait(message: Message): Promise<Result> {
    return this.#checker.results.resultFor(await this.#send(message));
  }

  /** Sometimes uses a random key, so that two schedulers get requests for the same workload. */
  async #send(message: Message): Promise<Position> {
    const { rng } = this.injector;
    const key = (rng.chance(0.85) && keyOf(labelOf(message))) || String(rng.between(0, 9));
    const [position] = await this.broker.log.append([{ topic: topicOf(message), key, value: JSON.stringify(message) }]);
    return position as Position;
  }

  #inBackground(work: Promise<unknown>): void {
    work.catch((error: Error) => this.recorder.fail('simulation', String(error.stack)));
  }
}
