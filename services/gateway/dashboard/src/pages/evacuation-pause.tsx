import { describeEvacuationPause, type StatusDocument } from '@berth/api';
import type { JSX } from 'preact';
import { linkTo } from '../browser/location.ts';
import { Card } from '../components/containers.tsx';

export function EvacuationPause({ pause }: { pause: StatusDocument['evacuationPaused'] }): JSX.Element | null {
  if (!pause) return null;
  return (
    <Card title="Evacuation is paused">
      <p>
        {describeEvacuationPause(pause)}. Among{' '}
        <a href={linkTo('providers', { state: 'down' })}>the hosts that are down</a>, fence those that you know are off.
      </p>
    </Card>
  );
}
