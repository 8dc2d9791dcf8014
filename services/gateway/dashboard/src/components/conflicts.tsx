import type { MachineConflictDocument } from '@berth/api';
import type { JSX } from 'preact';
import { Card } from './containers.tsx';
import { formatTime } from './format.ts';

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
      <ul>
        {conflicts.map(({ message, since, command }) => (
          <li key={message}>
            {message}, since {formatTime(since)}. To accept that:{' '}
            <code style={{ whiteSpace: 'pre-wrap' }}>{command}</code>
          </li>
        ))}
      </ul>
    </Card>
  );
}
