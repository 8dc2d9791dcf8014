import { audit } from '@berth/audit';
import { keyOf, labelOf, type Position, type Result, topicOf } from '@berth/contracts';
import { VirtualClock } from '@berth/simulator';
import { NEVER } from '../../../packages/log/src/reading.fixture.ts';
import { Dice } from '../../peers/dice.ts';
import { Broker } from './broker.ts';
import { Cache } from './cache.ts';
import { Chronicle } from './chronicle.ts';
import { faultyLog } from './faulty-log.ts';
import { Process } from './process.ts';
import { Referee } from './referee.ts';
import { IDLE_MS, Services, type World } from './services.ts';
import { type Message, Traffic } from './traffic.ts';
import { Injected, Weather } from './weather.ts';

const GAPS_MS = [0, 0, 0, 0, 0, 0, 3, 10, 30, 100, 300, 1000, 5000];
/** Longer than the longest pause, late write and restart together. */
const RECOVERY_MS = 60_000;

/** Runs one seed: traffic under faults, and then a calm in which everything must come right. */
export async function simulate(seed: number, print?: (line: string) => void): Promise<Chronicle> {
  const simulation = new Simulation(seed, print);
  await simulation
    .run()
    .catch((error: Error) => simulation.chronicle.fail('simulation', String(error.stack)));
  return simulation.chronicle;
}

class Simulation implements World {
  readonly clock = new VirtualClock();
  readonly chronicle: Chronicle;
  readonly weather: Weather;
  readonly broker: Broker;
  readonly cache: Cache;
  readonly #referee: Referee;
  readonly #services: Services;
  #isStormy = true;

  constructor(seed: number, print: ((line: string) => void) | undefined) {
    this.chronicle = new Chronicle(this.clock, print);
    this.weather = new Weather(new Dice(seed), (fault) => {
      this.chronicle.count(`faults: ${fault}`);
      this.chronicle.trace(fault);
    });
    this.broker = new Broker(this.weather, this.clock);
    this.cache = new Cache(this.weather, this.clock);
    this.#referee = new Referee(this.chronicle);
    this.#services = new Services(this);
  }

  async run(): Promise<void> {
    this.#inBackground(this.#referee.watch(this.broker.log));
    this.#services.start('placement-state');
    this.#services.start('placement-state');
    this.weather.dice.times(2, 3, () => this.#services.start('scheduler'));
    this.#inBackground(this.#probeFreshness());
    await this.#storm();
    this.#isStormy = false;
    this.weather.clear();
    for (const check of [this.#checkAnswers, this.#checkSteward, this.#checkView])
      if (!this.chronicle.failure) await check.call(this);
  }

  async #storm(): Promise<void> {
    const { weather, broker, clock } = this;
    const { dice } = weather;
    const traffic = new Traffic(dice, this.#referee.auditor.register);
    for (const message of traffic.opening()) await this.#send(message);
    await clock.advance(1000);
    const turns = dice.between(10, 40);
    const auditAt = dice.between(0, 2 * turns);
    const sent: Message[] = [];
    for (let turn = 0; turn < turns && !this.chronicle.failure; turn++) {
      const message = traffic.next();
      sent.push(message);
      await this.#send(message);
      if (weather.strikes('repeated message')) await this.#send(dice.pick(sent.slice(-10)));
      if (dice.chance(0.02))
        await broker.log.append([{ topic: topicOf(message), key: null, value: '{"type":' }]);
      if (weather.strikes('redelivered claims')) await broker.redeliverClaims();
      if (weather.strikes('compaction')) await broker.compact();
      this.cache.suffer();
      if (turn === auditAt) this.#inBackground(this.#auditLive());
      const gapMs = dice.pick(GAPS_MS);
      if (gapMs > 0) await clock.advance(gapMs);
    }
  }

  /** A caller that waits for each result. Its host has one slot, which only a stale scheduler could find taken. */
  async #probeFreshness(): Promise<void> {
    await this.#ask({ type: 'provider.inventory', id: 'probe', provider: 'probe', inventory: { PROBE: 1 } });
    for (let round = 0; round < 3 && this.#isStormy; round++) {
      const workload = `probe-${round}`;
      const result = await this.#ask({ type: 'boot', workload, resources: { PROBE: 1 } });
      if (result.status !== 'placed') this.chronicle.fail('freshness', JSON.stringify(result));
      await new Promise<void>((resolve) => this.clock.after(this.weather.dice.between(0, 8000), resolve));
      await this.#ask({ type: 'release', workload });
    }
  }

  /** `berth audit` meets the same faults, and must raise no false alarm. */
  async #auditLive(): Promise<void> {
    const process = new Process(this.weather, this.clock);
    try {
      const { violations, view } = await audit(
        faultyLog(this.broker, process),
        this.cache.connect(process),
        NEVER,
      );
      if ('sequence' in view) this.chronicle.count('live views compared');
      for (const { message } of violations) this.chronicle.fail('audit', message);
    } catch (error) {
      if (!(error instanceof Injected)) throw error;
    }
  }

  async #checkAnswers(): Promise<void> {
    await this.clock.advance(RECOVERY_MS);
    const { open } = this.#referee.answers;
    if (open.length > 0) this.chronicle.fail('answered', `no result for ${open.join(', ')}`);
  }

  /** A scheduler that missed a change, or still counts room for a dead claim, leaves work that a new one finds. */
  async #checkSteward(): Promise<void> {
    const { auditor } = this.#referee;
    const issued = auditor.commit?.claimsIssued;
    this.#services.replaceAtOnce('scheduler');
    await this.clock.settle();
    if (auditor.commit?.claimsIssued !== issued)
      this.chronicle.fail('steward', 'a new scheduler placed what the old ones had left');
  }

  async #checkView(): Promise<void> {
    // A writer that was fenced while idle finds out at its next commit.
    await this.#send({ type: 'policy.set', policy: {} });
    await this.clock.advance(IDLE_MS);
    const { violations, view, sequence } = await audit(this.broker.log, this.cache.view, NEVER);
    for (const { rule, message } of violations) this.chronicle.fail(rule, message);
    if (!('sequence' in view) || view.sequence !== sequence)
      this.chronicle.fail('view', `at commit ${sequence}, it is not in step: ${JSON.stringify(view)}`);
  }

  async #ask(message: Message): Promise<Result> {
    return this.#referee.answers.answerTo(await this.#send(message));
  }

  /** Now and then under another key, so that two schedulers have requests for one workload. */
  async #send(message: Message): Promise<Position> {
    const { dice } = this.weather;
    const key = (dice.chance(0.85) && keyOf(labelOf(message))) || String(dice.between(0, 9));
    const [position] = await this.broker.log.append([
      { topic: topicOf(message), key, value: JSON.stringify(message) },
    ]);
    return position as Position;
  }

  #inBackground(work: Promise<unknown>): void {
    work.catch((error: Error) => this.chronicle.fail('simulation', String(error.stack)));
  }
}
