import {
  DURATION,
  formatList,
  type Move,
  type Resources,
  SWITCH,
  startReportOf,
  type WorkloadDocument,
  wholeNumberText,
} from '@berth/api';
import type { JSX } from 'preact';
import { getJson } from '../api/requests.ts';
import { isTenantToken } from '../api/token-scope.ts';
import { apiPathOf, withQuery } from '../browser/location.ts';
import { ActionButton } from '../forms/action-dialog.tsx';
import { NumberField, ResourceFields, TextField, ValueField } from '../forms/fields.tsx';
import type { FormValues } from '../forms/form-values.ts';
import { patchFrom, withEdits } from '../forms/merge-patch.ts';
import { subjectOfAction } from './subject.ts';

type Label = Pick<Move, 'workload' | 'tenant'>;

const MOVE_BUDGET = wholeNumberText(1);

function readLatest({ workload, tenant }: Label): Promise<WorkloadDocument> {
  return getJson(withQuery(apiPathOf('workloads', workload), { tenant }));
}

export function UpdateWorkload({ document }: { document: WorkloadDocument }): JSX.Element {
  const {
    workload,
    tenant,
    instances,
    waiting = [],
    priority = 0,
    preemptible = true,
    movable = true,
    maxMoving,
    durationSeconds,
  } = document;
  const count = instances.length + waiting.flatMap((wait) => wait.instances).length;
  const shown = { count, priority, preemptible, movable, maxMoving, durationSeconds };
  const wantedIn = (values: FormValues): object => ({
    count: values.number('count'),
    priority: values.number('priority'),
    preemptible: values.value('preemptible', SWITCH),
    movable: values.value('movable', SWITCH),
    maxMoving: values.valueOrNone('maxMoving', MOVE_BUDGET),
    durationSeconds: durationSeconds ? values.value('duration', DURATION) : values.valueOrNone('duration', DURATION),
  });
  return (
    <ActionButton
      label="Update"
      title={`Update ${workload}`}
      description="Only what you change is sent. Growth is all or none, and shrinking first releases what waits or is on a host that is down or draining."
      canTry
      messages={(values) => withEdits({ type: 'update', workload, tenant }, shown, wantedIn(values))}
    >
      <NumberField label="Instances" name="count" initial={count} min={1} required />
      <NumberField label="Priority" name="priority" initial={priority} min={Number.MIN_SAFE_INTEGER} required />
      <ValueField label="Preemptible" name="preemptible" form={SWITCH} initial={preemptible} size="small" />
      <ValueField label="Movable" name="movable" form={SWITCH} initial={movable} size="small" />
      <ValueField
        label="Most that move at once"
        name="maxMoving"
        form={MOVE_BUDGET}
        initial={maxMoving}
        example="no limit"
      />
      <ValueField
        label="Whole duration"
        name="duration"
        form={DURATION}
        initial={durationSeconds}
        example="no end"
        required={Boolean(durationSeconds)}
      />
    </ActionButton>
  );
}

/** A resize replaces all the amounts, so it reads them again and changes those that were edited. */
export function ResizeWorkload({
  document: { workload, tenant, resources = {} },
}: {
  document: WorkloadDocument;
}): JSX.Element {
  async function messages(values: FormValues): Promise<object[]> {
    const edits = Object.entries((patchFrom(resources, values.resources()) ?? {}) as Partial<Resources>);
    if (edits.length === 0) return [];
    const latest = await readLatest({ workload, tenant });
    const edited = Object.fromEntries(edits.map(([name, amount]) => [name, amount ?? 0]));
    return [{ type: 'resize', workload, tenant, resources: { ...latest.resources, ...edited } }];
  }
  return (
    <ActionButton
      label="Resize"
      title={`Resize ${workload}`}
      description="Each instance gets these amounts, and keeps its devices. One that doesn't fit in place is moved, and may evict lower priorities. Try shows what would happen."
      canTry
      messages={messages}
    >
      <ResourceFields initial={resources} required />
    </ActionButton>
  );
}

/** With an `instance`, it is a button for a table's row. */
export function MoveWorkload({ workload, tenant, instance }: Label & { instance?: number }): JSX.Element {
  return (
    <ActionButton
      label="Move"
      title={instance === undefined ? `Move all of ${workload}` : `Move ${workload} #${instance}`}
      variant={instance === undefined ? undefined : 'quiet'}
      canTry
      messages={(values) => [{ type: 'move', workload, tenant, instance, to: values.text('to') }]}
    >
      <TextField label="To" name="to" example="the best other host" />
    </ActionButton>
  );
}

export function ReleaseWorkloads({
  workloads,
  redirect,
}: {
  workloads: readonly Label[];
  redirect?: string;
}): JSX.Element {
  const { subject, list } = subjectOfAction(
    workloads.map(({ workload }) => workload),
    'workload',
  );
  return (
    <ActionButton
      label="Release"
      title={`Release ${subject}`}
      description={`${list} All the instances are stopped, and their resources are freed.`}
      variant="danger"
      messages={() => workloads.map(({ workload, tenant }) => ({ type: 'release', workload, tenant }))}
      redirectTo={() => redirect}
    />
  );
}

export function ReleaseInstance({ workload, tenant, instance }: Label & { instance: number }): JSX.Element {
  return (
    <ActionButton
      label="Release"
      title={`Release ${workload} #${instance}`}
      description="It is stopped, and is not placed again."
      variant="quiet"
      messages={() => [{ type: 'release', workload, tenant, instances: [instance] }]}
    />
  );
}

/** It makes sure that they still wait, because a release would also stop them once they run. */
export function GiveUpWait({ workload, tenant, instances }: Label & { instances: readonly number[] }): JSX.Element {
  async function messages(): Promise<object[]> {
    const latest = await readLatest({ workload, tenant });
    if (latest.instances.some(({ instance }) => instances.includes(instance)))
      throw new Error(`${workload} has been placed meanwhile`);
    return [{ type: 'release', workload, tenant, instances }];
  }
  return (
    <ActionButton
      label="Give up"
      title={`Give up the wait of ${workload}`}
      description={`This releases ${formatList(instances.map((instance) => `#${instance}`))}.`}
      variant="quiet"
      messages={messages}
    />
  );
}

/** Reports moves as done, for hosts that were added by hand and have no agent. */
export function FinishMoves({ moves }: { moves: ReadonlyArray<Omit<Move, 'allocations'>> }): JSX.Element | null {
  if (moves.length === 0 || isTenantToken.value) return null;
  return (
    <ActionButton
      label="Finish moves"
      description="A move holds both hosts until the destination's agent reports that the instance has started. This reports it in the agent's place, and Berth then frees the source. Do it only for hosts that have no agent."
      messages={() => moves.map(startReportOf)}
    />
  );
}
