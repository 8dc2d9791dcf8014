import type { ActivityDocument, ActivityPoint } from '@berth/api';
import type { JSX } from 'preact';
import { usePolling } from '../api/use-polling.ts';
import { Chart, type Line } from '../components/chart.tsx';
import { Card } from '../components/containers.tsx';
import { Loaded } from '../components/loaded.tsx';

interface Measure extends Line {
  readonly field: Exclude<keyof ActivityPoint, 'time'>;
}

const RATES: readonly Measure[] = [
  { field: 'placed', label: 'placed', colour: 'line-1' },
  { field: 'released', label: 'released', colour: 'muted', dash: [2, 3] },
  { field: 'waiting', label: 'waiting', colour: 'line-2', dash: [6, 3] },
  { field: 'refused', label: 'refused', colour: 'line-3' },
];
const LATENCIES: readonly Measure[] = [
  { field: 'medianMs', label: 'median', colour: 'line-1' },
  { field: 'slowMs', label: '99th percentile', colour: 'line-2', dash: [6, 3] },
];

export function Activity(): JSX.Element {
  const polled = usePolling<ActivityDocument>('v1/activity');
  return (
    <>
      <Card title="Rate" note="results a second">
        <Loaded polled={polled}>{({ points, stepSeconds }) => chartOf(points, RATES, '', stepSeconds)}</Loaded>
      </Card>
      <Card title="Latency" note="from request to result, in ms">
        <Loaded polled={polled}>{({ points }) => chartOf(points, LATENCIES, ' ms', 1)}</Loaded>
      </Card>
    </>
  );
}

function chartOf(
  points: readonly ActivityPoint[],
  measures: readonly Measure[],
  unit: string,
  divisor: number,
): JSX.Element {
  if (!points.some((point) => measures.some(({ field }) => point[field])))
    return <p class="empty">No requests lately.</p>;
  const times = points.map(({ time }) => Date.parse(time) / 1000);
  const values = measures.map(({ field }) =>
    points.map((point) => (point[field] === undefined ? null : point[field] / divisor)),
  );
  return <Chart lines={measures} unit={unit} data={[times, ...values]} />;
}
