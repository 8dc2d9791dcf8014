import { isDeepStrictEqual } from 'node:util';
import {
  type ChildDocument,
  type DrainDocument,
  formatCount,
  MAX_STUCK_LISTED,
  type ProviderDocument,
  type ProviderStatus,
  startReportOf,
} from '@berth/api';
import type { Berth } from '@berth/client/library';
import { heldLines, moveLine, stuckLines } from '../output/provider-lines.ts';
import { instanceLabel, shortTime, statusLine } from '../output/result-lines.ts';
import { printLines, show } from '../output/terminal.ts';
import { type ConfirmOption, confirm } from './confirm.ts';
import { advise } from './output.ts';

export const POLL_MS = 250;
/** A drain survives a failover of placement-state, so polling retries for long enough to survive one too. */
export const RETRY_OPTIONS = { retries: Number.POSITIVE_INFINITY, timeoutMs: 60_000 };
/** After this long without progress, the command says what the drain is waiting for or why it is stuck. */
export const STALL_MS = 2000;
const EMPTY_DRAIN: DrainDocument = { total: 0, left: 0, moving: 0, stuck: [] };

type Provider = ProviderDocument | ChildDocument;

/** `ended` means that the provider has got another status. A drain that has a deadline ahead is never `stuck`. */
type DrainState = 'ended' | 'empty' | 'stuck' | 'going';

/** Prints the progress of one provider's drain. With --confirm, it reports the moves as done. */
export class DrainFollower {
  readonly name: string;
  readonly #berth: Berth;
  readonly #options: ConfirmOption;
  /** What has been said, which the followers of one command share. */
  readonly #advice: Set<string>;
  #shown: DrainDocument | undefined;
  #changedAt = performance.now();
  #hasAnnouncedEvictions = false;
  state: DrainState = 'going';
  /** The provider's status at the last poll. */
  status: ProviderStatus = 'draining';

  constructor(berth: Berth, name: string, options: ConfirmOption, advice: Set<string>) {
    this.name = name;
    this.#berth = berth;
    this.#options = options;
    this.#advice = advice;
  }

  get drain(): DrainDocument {
    return this.#shown ?? EMPTY_DRAIN;
  }

  async poll(): Promise<void> {
    const provider = await this.#berth.provider(this.name, RETRY_OPTIONS);
    this.status = provider.status;
    this.state = provider.status === 'draining' ? await this.#follow(provider) : 'ended';
  }

  showStuck(): void {
    if (!this.#options.json) printLines(stuckLines(this.drain));
  }

  async #follow(provider: Provider): Promise<DrainState> {
    const options = this.#options;
    const { drain = EMPTY_DRAIN } = provider;
    const changed = !isDeepStrictEqual(drain, this.#shown);
    if (changed) {
      showDrain(provider, drain, this.#shown, options);
      await followNewMoves(this.#berth, drain, this.#shown, options);
      [this.#shown, this.#changedAt] = [drain, performance.now()];
    }
    if (drain.left === 0) return 'empty';
    if (performance.now() - this.#changedAt <= STALL_MS) return 'going';
    if (drain.moves && !options.confirm) {
      this.#adviseOnce('Waiting for the agents to report the moves. Without agents, "berth confirm" does.');
      this.#adviseOnce('Ctrl-C stops following; the drain goes on.');
    }
    if (!isStuck(drain)) return 'going';
    if (drain.deadline === undefined || Date.now() > Date.parse(drain.deadline) + STALL_MS) return 'stuck';
    if (!this.#hasAnnouncedEvictions) this.showStuck();
    this.#hasAnnouncedEvictions = true;
    this.#adviseOnce(`What is left at ${shortTime(drain.deadline)} is evicted, unless another scheduler manages it.`);
    return 'going';
  }

  #adviseOnce(text: string): void {
    if (!this.#advice.has(text)) advise(text, this.#options);
    this.#advice.add(text);
  }
}

function showDrain(
  document: Provider,
  drain: DrainDocument,
  before: DrainDocument | undefined,
  options: ConfirmOption,
): void {
  const { provider } = document;
  const until = 'maintenance' in document ? '' : ', and takes nothing until "berth providers enable"';
  const wasOverdue = drain.deadline && before?.left !== 0 && Date.now() >= Date.parse(drain.deadline);
  const evicted = wasOverdue && drain.total > 0 ? ' after the evictions at its deadline' : '';
  const [status, text] =
    drain.left === 0
      ? ['drained', `${provider} is empty${evicted}${until}`]
      : ['draining', `${provider} has ${formatCount(drain.left, 'instance')} left`];
  const known = new Set(before?.held?.map(instanceLabel));
  const held = drain.held?.filter((each) => !known.has(instanceLabel(each)));
  show({ provider, status, ...drain }, options, () => [
    ...(before?.left === drain.left ? [] : [statusLine(status, text)]),
    ...heldLines({ ...drain, held }),
  ]);
}

async function followNewMoves(
  berth: Berth,
  { moves = [] }: DrainDocument,
  before: DrainDocument | undefined,
  options: ConfirmOption,
): Promise<void> {
  const knownClaimIds = new Set(before?.moves?.map(({ claim }) => claim));
  const newMoves = moves.filter(({ claim }) => !knownClaimIds.has(claim));
  if (!options.json) printLines(newMoves.map(moveLine));
  if (options.confirm) await confirm(berth, newMoves.map(startReportOf), options);
}

/** Nothing is moving, and every instance that is left is stuck, as far as the truncated list shows. */
function isStuck({ left, moves, stuck }: DrainDocument): boolean {
  return !moves && stuck.length >= Math.min(left, MAX_STUCK_LISTED);
}
