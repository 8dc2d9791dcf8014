import type { MachineConflictDocument } from '@berth/api';
import type { JSX } from 'preact';
import { AcceptMachine } from '../actions/providers.tsx';
import { Card } from '../components/containers.tsx';
import { formatTime } from '../components/format.ts';
import { links } from '../components/labels.tsx';
import { Table } from '../components/table.tsx';

interface ConflictsProps {
  readonly conflicts?: readonly MachineConflictDocument[];
  readonly more?: number;
}

export function Conflicts({ conflicts, more }: ConflictsProps): JSX.Element | null {
  if (!conflicts) return null;
  return (
    <Card
      title="Conflicts"
      note={more ? `and ${more} more that aren't listed` : 'The reports of these machines are refused.'}
    >
      <Table
        rows={conflicts}
        keyOf={({ message }) => message}
        columns={{
          Host: ({ provider, knownAs }) => links('providers', [knownAs ?? provider]),
          Conflict: ({ message, since }) => (
            <p>
              {message}, since {formatTime(since)}
            </p>
          ),
          'To accept that': ({ command }) => <code class="name">{command}</code>,
          '': (conflict) => <AcceptMachine conflict={conflict} />,
        }}
      />
    </Card>
  );
}
