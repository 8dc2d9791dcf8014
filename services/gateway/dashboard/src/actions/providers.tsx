// What an operator orders for providers, one or many at a time.
import {
  DURATION,
  formatList,
  type MachineConflictDocument,
  type ProviderDocument,
  type ProviderNodeDocument,
  type ProviderStatus,
} from '@berth/api';
import type { JSX } from 'preact';
import { linkTo } from '../browser/location.ts';
import { ActionButton } from '../forms/action-dialog.tsx';
import { TextField, ValueField } from '../forms/fields.tsx';
import type { FormValues } from '../forms/form-values.ts';
import { subjectOfAction } from './subject.ts';

/** A host, a pool or a child. */
export type Provider = ProviderNodeDocument & Partial<ProviderDocument> & { readonly root?: string };

interface StatusAction {
  readonly label: string;
  readonly description: string;
}

const STATUS_ACTIONS: Readonly<Record<ProviderStatus, StatusAction>> = {
  enabled: { label: 'Enable', description: 'New instances may go there again.' },
  disabled: { label: 'Disable', description: 'The instances stay, and no new ones come.' },
  draining: { label: 'Drain', description: 'Nothing new comes, and the instances are moved to other hosts.' },
  fenced: {
    label: 'Fence',
    description:
      'The instances are evicted and placed elsewhere at once. Fence only what is known to be off, or they will run twice.',
  },
};

const DEADLINE_MEANING = 'What is left at the deadline is evicted, and starts elsewhere.';

export function StatusActions({ providers }: { providers: readonly Provider[] }): JSX.Element {
  const statuses = Object.keys(STATUS_ACTIONS) as ProviderStatus[];
  return (
    <>
      {statuses.map((status) => (
        <SetStatus key={status} status={status} providers={providers} />
      ))}
    </>
  );
}

/** Among several, a fenced provider stays fenced unless it is enabled, as it does for the CLI. */
function SetStatus({
  status,
  providers,
}: {
  status: ProviderStatus;
  providers: readonly Provider[];
}): JSX.Element | null {
  const { label, description } = STATUS_ACTIONS[status];
  const keepsFences = providers.length > 1 && (status === 'disabled' || status === 'draining');
  const changed = providers.filter((each) =>
    status === 'enabled' && each.setAside ? true : each.status !== status && !(keepsFences && each.status === 'fenced'),
  );
  if (changed.length === 0) return null;
  const names = changed.map(({ provider }) => provider);
  const { subject, list } = subjectOfAction(names, 'provider');
  const fenced = providers.flatMap(({ provider, status: now }) => (keepsFences && now === 'fenced' ? provider : []));
  const notes = [
    list,
    description,
    status !== 'fenced' && changed.some((each) => each.drain?.left) && 'A drain that is under way ends.',
    status === 'draining' && DEADLINE_MEANING,
    changed.some((each) => each.status === 'fenced') && 'This lifts the fence.',
    fenced.length > 0 && `What is fenced stays so: ${formatList(fenced)}.`,
  ];
  return (
    <ActionButton
      label={label}
      title={`${label} ${subject}`}
      description={notes.filter(Boolean).join(' ')}
      variant={status === 'fenced' ? 'danger' : undefined}
      messages={(values) => [
        {
          type: 'provider.set',
          ...(names.length === 1 ? { provider: names[0] } : { providers: names }),
          status,
          ifStatus: [...new Set([status, ...changed.map((each) => each.status)])],
          reason: values.text('reason'),
          deadlineSeconds: values.valueOrNone('deadline', DURATION),
        },
      ]}
    >
      {status !== 'enabled' && (
        <>
          <TextField label="Reason" name="reason" example="for the others to read" />
          {status === 'draining' && <ValueField label="Deadline" name="deadline" form={DURATION} example="none" />}
        </>
      )}
    </ActionButton>
  );
}

export function SetDeadline({ provider }: { provider: string }): JSX.Element {
  function messages(values: FormValues): object[] {
    const seconds = values.valueOrNone('deadline', DURATION);
    const command = { type: 'provider.set', provider, status: 'draining', ifStatus: ['draining'] };
    // A deadline of the same length as the last would keep its time, so the last is removed first.
    return (seconds === undefined ? [null] : [null, seconds]).map((deadlineSeconds) => ({
      ...command,
      deadlineSeconds,
    }));
  }
  return (
    <ActionButton
      label="Set a deadline"
      title={`Set a deadline for the drain of ${provider}`}
      description={`${DEADLINE_MEANING} A live migration is cut short. "none" removes the deadline.`}
      messages={messages}
    >
      <ValueField label="Time from now" name="deadline" form={DURATION} required />
    </ActionButton>
  );
}

export function DeleteProviders({ names, redirect }: { names: readonly string[]; redirect?: string }): JSX.Element {
  const { subject, list } = subjectOfAction(names, 'provider');
  return (
    <ActionButton
      label="Delete"
      title={`Delete ${subject}`}
      description={`${list} Berth forgets a provider until it reports again. One that is in use is not deleted.`}
      variant="danger"
      messages={() => names.map((provider) => ({ type: 'provider.delete', provider }))}
      redirectTo={() => redirect}
    />
  );
}

export function RenameProvider({ provider }: { provider: string }): JSX.Element {
  return (
    <ActionButton
      label="Rename"
      title={`Rename ${provider}`}
      description="Nothing moves or restarts. Its reporter, its agent and any token that lists it need the new name too."
      messages={(values) => [{ type: 'provider.rename', provider, to: values.newName('to') }]}
      redirectTo={(values) => linkTo('providers', { name: values.text('to') })}
    >
      <TextField label="New name" name="to" required />
    </ActionButton>
  );
}

export function ReportCleaned({ provider, claim }: { provider: string; claim: string }): JSX.Element {
  return (
    <ActionButton
      label="Report cleaned"
      description="The node takes its next instance. Do this only once the last one's data is wiped."
      messages={() => [{ type: 'provider.cleaned', provider, claim }]}
    />
  );
}

export function AcceptMachine({ conflict }: { conflict: MachineConflictDocument }): JSX.Element {
  const { provider, machineId, knownAs } = conflict;
  if (knownAs === undefined) {
    return (
      <ActionButton
        label="Accept"
        title={`Accept ${machineId} as ${provider}`}
        description="It starts all of the host's instances, so make sure that the old machine is off. Give a clone a name of its own instead."
        variant="quiet"
        messages={() => [{ type: 'provider.set', provider, machineId }]}
      />
    );
  }
  return (
    <ActionButton
      label="Accept"
      title={`Rename ${knownAs} to ${provider}`}
      description={`Nothing moves or restarts. If another host is named ${provider}, rename or delete that one first.`}
      variant="quiet"
      messages={() => [{ type: 'provider.rename', provider: knownAs, to: provider }]}
      redirectTo={() => linkTo('providers', { name: provider })}
    />
  );
}
