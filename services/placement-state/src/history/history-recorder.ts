import { type FleetChange, labelOf, type MessageLabel, type ResultBody } from '@berth/api';
import {
  type ConditionEntity,
  type Fleet,
  type HistoryLine,
  type InstanceEntity,
  lookUpWorkload,
  type WaitEntity,
  type WorkloadEntity,
  workloadNameOf,
} from '@berth/state';
import type { Change } from '../transaction/transaction.ts';
import {
  askedIn,
  encodeEvent,
  eventTypeOf,
  type Message,
  otherProvidersIn,
  providerEventsIn,
  shortened,
} from './event-fields.ts';
import { EventPlaces } from './event-places.ts';

/** The notifications that follow from these are their sender's doing. Those of a boot are about its victims. */
const ACTING_TYPES = /^(instance\.|provider\.set$|rebalance$|external\.apply$)/;
const TYPES_FOR_EXISTING_WORKLOADS: readonly unknown[] = ['release', 'update', 'move', 'resize'];

/** Turns a step's results, and the changes that no result tells of, into the lines of the topic `history`. */
export class HistoryRecorder {
  readonly #fleet: Fleet;
  #lines: string[] = [];
  #last: HistoryLine | undefined;
  #message: Message | undefined;
  /** The last workload that this message has deleted. */
  #deleted: WorkloadEntity | undefined;
  readonly #places = new EventPlaces();
  /** The claims that have just stopped waiting for their victims. Their owners are told again, which is no event. */
  readonly #clearedClaims = new Set<string | undefined>();

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  /** Says which message is being applied. A request need not be parsed yet, as an invalid one makes no event. */
  setMessage(message: unknown): void {
    this.#message = message as Message | undefined;
    this.#deleted = undefined;
    this.#last = undefined;
    this.#clearedClaims.clear();
  }

  /** A later move of a rebalance is still its sender's doing. */
  setRebalance(number: number): void {
    const { by, automatic } = this.#fleet.rebalances.get(number) ?? {};
    if (!automatic) this.setMessage({ type: 'rebalance', by });
  }

  onChange({ before, after }: Change, time: number): void {
    const entity = after ?? before;
    if (this.#message?.type === 'provider.rename') return;
    // Its changes may still be undone, so `onFleetChange` tells of them afterwards.
    if (this.#message?.type === 'fleet.apply') return;
    if (this.#message?.type === 'external.apply' && entity && 'provider' in entity) return;
    if (entity?.type === 'instance' && before?.type === 'instance') {
      this.#onInstanceChange(before, after as InstanceEntity | undefined, time);
    } else if (entity?.type === 'workload' && !after) {
      this.#deleted = entity;
    } else if (entity?.type === 'provider' && !before) {
      this.#addReported({ time, type: 'provider.added', provider: entity.provider });
    } else if (entity?.type === 'condition' && this.#message?.type !== 'provider.delete') {
      const type = conditionEventOf(before as ConditionEntity | undefined, after as ConditionEntity | undefined);
      if (type) this.#addReported({ time, type, provider: entity.provider });
    }
  }

  onResult(label: MessageLabel, isAnswer: boolean, result: ResultBody, time: number): void {
    const answered = isAnswer ? this.#message : undefined;
    const { placements, stopped } = result;
    if (placements && stopped) {
      // The answer to a smaller `count` lists both the instances that it gave up and those that stay.
      const { dryRun, repeat } = result;
      const instances = stopped.map(({ instance }) => instance);
      this.onResult(label, isAnswer, { status: 'released', instances, stopped, dryRun, repeat }, time);
      this.onResult(label, isAnswer, { ...result, stopped: undefined }, time);
      return;
    }
    if (!isAnswer && this.#isClearance(result)) return;
    if (answered?.type === 'external.apply' && result.status === 'applied' && !result.repeat) {
      for (const event of answered.providers?.flatMap(providerEventsIn) ?? []) this.#addReported({ time, ...event });
      return;
    }
    const type = eventTypeOf(result, isAnswer, answered);
    if (!type || (type === 'provider.drained' && this.#isLastEvent(type, label.provider))) return;
    const actor = answered ?? (label.workload ? this.#actorBehind(result) : undefined);
    const { instances, evicts, reason, message } = result;
    const { places, providers } = this.#places.of(
      answered?.type === 'workload.adopt' && type === 'adopted' ? answered : result,
      label.workload,
      type === 'booked' ? this.#bookingOf(label) : undefined,
    );
    const hasMoved = type === 'placed' && !isAnswer && places?.[0]?.from !== undefined;
    const event: HistoryLine = {
      time,
      type: hasMoved ? 'moved' : type,
      workload: label.workload,
      tenant: label.tenant ?? (answered && this.#tenantOf(answered)),
      provider: label.provider,
      aggregate: label.aggregate,
      by: actor?.by,
      request: actor?.type,
      id: label.id,
      asked: answered && askedIn(answered),
      instances: instances?.length === stopped?.length ? undefined : instances,
      places,
      providers: otherProvidersIn(answered) ?? providers,
      evicts: evicts?.map(({ workload, tenant, instance, host }) => ({ workload, tenant, instance, host })),
      reason: reason && { code: reason.code, message: shortened(reason.message) },
      cause: result.cause,
      outcome: result.outcome,
      progress: result.progress,
      exitCode: result.exitCode,
      message: message && shortened(message),
    };
    const listed = answered?.type === 'provider.set' && answered.providers;
    if (listed && type === 'provider.set') for (const provider of new Set(listed)) this.#add({ ...event, provider });
    else this.#add(event);
  }

  /** One change of the `fleet.apply` that is being applied. */
  onFleetChange(change: FleetChange, isNew: boolean | undefined, time: number): void {
    const { provider, aggregate, tenant } = labelOf(change);
    const type = isNew && change.type === 'provider.inventory' ? 'provider.added' : change.type;
    const providers = otherProvidersIn(change);
    this.#addReported({
      time,
      type,
      provider,
      aggregate,
      tenant,
      id: this.#message?.id,
      asked: askedIn(change),
      providers,
    });
  }

  /** The lines of the step that ends now. */
  takeLines(): string[] {
    const lines = this.#lines;
    this.#lines = [];
    this.#places.clear();
    this.#clearedClaims.clear();
    return lines;
  }

  #onInstanceChange(before: InstanceEntity, after: InstanceEntity | undefined, time: number): void {
    this.#places.onChange(before, after);
    if (after?.state === before.state) {
      if (before.startsAfter && !after.startsAfter) this.#clearedClaims.add(before.claim);
      if (before.move?.startsAfter && !after.move?.startsAfter) this.#clearedClaims.add(before.move.claim);
    }
    if (before.state === 'starting' && after?.state === 'running' && after.claim === before.claim) {
      const { workload, instance, host } = after;
      const tenant = this.#fleet.definitionOf(workload)?.tenant;
      this.#addReported({
        time,
        type: 'started',
        workload: workloadNameOf(workload),
        tenant,
        places: [{ instance, host }],
      });
    }
  }

  #isClearance({ placements, moves, reason }: ResultBody): boolean {
    const [place] = placements ?? moves ?? [];
    return place !== undefined && !reason && this.#clearedClaims.delete(place.claim);
  }

  #actorBehind({ cause }: ResultBody): Pick<Message, 'type' | 'by'> | undefined {
    if (ACTING_TYPES.test(this.#message?.type ?? '')) return this.#message;
    if (cause?.type !== 'drain') return undefined;
    return { type: 'provider.set', by: this.#fleet.provider(cause.provider ?? '')?.condition.order?.by };
  }

  #bookingOf({ workload = '', tenant }: MessageLabel): WaitEntity | undefined {
    const [wait] = lookUpWorkload({ workload, tenant }, this.#fleet).workload?.waits.values() ?? [];
    return wait;
  }

  /** A request without a tenant may mean a tenant's workload, which may be gone by now. */
  #tenantOf(request: Message): string | undefined {
    if (!TYPES_FOR_EXISTING_WORKLOADS.includes(request.type) || !('workload' in request) || !request.workload)
      return undefined;
    const entity = this.#deleted ?? lookUpWorkload({ workload: request.workload }, this.#fleet).workload?.entity;
    return entity?.definition.tenant;
  }

  /** Without a report, it was a timer's doing. */
  #addReported(event: HistoryLine): void {
    this.#add(this.#message ? { ...event, by: this.#message.by, request: this.#message.type } : event);
  }

  /** Each command that ordered a drain is told of its end, which is one event. */
  #isLastEvent(type: HistoryLine['type'], provider: string | undefined): boolean {
    return this.#last?.type === type && this.#last.provider === provider;
  }

  #add(event: HistoryLine): void {
    this.#last = event;
    this.#lines.push(encodeEvent(event));
  }
}

function conditionEventOf(
  before: ConditionEntity | undefined,
  after: ConditionEntity | undefined,
): HistoryLine['type'] | undefined {
  if (Boolean(before?.down) !== Boolean(after?.down)) return after?.down ? 'provider.down' : 'provider.up';
  return before?.setAsideAt === undefined && after?.setAsideAt !== undefined ? 'provider.set-aside' : undefined;
}
