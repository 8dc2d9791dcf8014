import { type Context, Notifier } from '@berth/base';
import { SlicedSearch, SliceEnded, unlessPluginFails } from '@berth/engine';
import {
  assumeArrangement,
  firstSteps,
  type InstanceEntity,
  mayRebalanceAutomatically,
  sustainedLoadTime,
  TentativeChanges,
} from '@berth/state';
import { type BackgroundDecision, instanceRefOf } from '../claims/decision.ts';
import type { SchedulingContext } from '../decisions/decide.ts';
import type { Reconciler } from './reconciler.ts';

/** It looks this long after a change, or for as long as keeps its searches to this share of the time. */
const MIN_DELAY_MS = 60_000;
const MAX_DELAY_MS = 1_800_000;
const TIME_SHARE = 0.005;
const OPTIONS = { goal: 'load', automatic: true } as const;

/** Under `autoRebalance`, plans a rebalance when a host stays hot or a group is broken. An idle cell has no timer. */
export class AutomaticRebalance implements Reconciler {
  readonly #scheduling: SchedulingContext;
  readonly #context: Context;
  readonly #onDue: () => void;
  #state: 'idle' | 'waiting' | 'due' | SlicedSearch = 'idle';
  /** How long the last look has taken, over all its slices. */
  #spentMs = 0;

  constructor(scheduling: SchedulingContext, onDue: () => void, context: Context) {
    this.#scheduling = scheduling;
    this.#onDue = onDue;
    this.#context = context;
  }

  startPass(): void {
    if (this.#state === 'idle' && this.#scheduling.fleet.policy.autoRebalance) this.#lookLater();
  }

  step(): BackgroundDecision[] | undefined {
    const state = this.#state;
    if (state === 'idle' || state === 'waiting') return undefined;
    const { clock } = this.#context;
    const start = clock.now();
    if (state === 'due') this.#spentMs = 0;
    this.#state = 'idle';
    try {
      if (!mayRebalanceAutomatically(this.#scheduling.fleet)) return undefined;
      return state === 'due' ? this.#look() : unlessPluginFails(() => this.#plan(state));
    } catch (error) {
      if (!(error instanceof SliceEnded)) throw error;
      this.#state = state;
      return [];
    } finally {
      this.#spentMs += Math.max(0, clock.now() - start);
    }
  }

  #lookLater(): void {
    const { clock, signal } = this.#context;
    this.#state = 'waiting';
    const delayMs = Math.min(MAX_DELAY_MS, Math.max(MIN_DELAY_MS, this.#spentMs / TIME_SHARE));
    void new Notifier(clock).wait(signal, delayMs).then(() => {
      this.#state = 'due';
      this.#onDue();
    });
  }

  /** Begins a search if there is a cause for one. */
  #look(): [] {
    const { fleet, clock } = this.#scheduling;
    const { hasSustained, hasRecent } = this.#hotHosts();
    if (hasSustained || fleet.groups.brokenRules().length > 0) this.#state = new SlicedSearch(clock);
    else if (hasRecent) this.#lookLater();
    return [];
  }

  #plan(search: SlicedSearch): BackgroundDecision[] {
    const { fleet, engine } = this.#scheduling;
    const { cut: _, ...plan } = engine.within(search, () => engine.rebalance(OPTIONS));
    const [first] = plan.moves;
    if (!first) {
      if (this.#hotHosts().hasRecent) this.#lookLater();
      return [];
    }
    const subject = fleet.entity(first.workload, first.instance) as InstanceEntity;
    const tentative = new TentativeChanges(fleet);
    assumeArrangement({ tasks: firstSteps(plan.moves, OPTIONS, fleet), victims: [] }, tentative);
    const claim = { type: 'rebalancing', v: 1, ...instanceRefOf(subject), ...plan } as const;
    return [{ claim, tentative, priority: 0, subjects: [subject] }];
  }

  /** A host that has only just turned hot needs another look, even if nothing changes. */
  #hotHosts(): { hasSustained: boolean; hasRecent: boolean } {
    const { fleet } = this.#scheduling;
    const found = { hasSustained: false, hasRecent: false };
    for (const { root } of fleet.hosts.values()) {
      const time = sustainedLoadTime(root, fleet.policy);
      if (Number.isFinite(time)) found[time <= fleet.time ? 'hasSustained' : 'hasRecent'] = true;
    }
    return found;
  }
}
