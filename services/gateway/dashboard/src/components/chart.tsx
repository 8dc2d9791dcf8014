import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import Plot from 'uplot';
import { colourOf, theme } from '../browser/theme.ts';
import { useSize } from '../browser/use-size.ts';
import { formatNumber, formatTime } from './format.ts';

const HEIGHT = 176;
const MIN_SPAN_SECONDS = 10;

export interface Line {
  readonly label: string;
  /** The name of a CSS variable. `dash` distinguishes the lines without colour. */
  readonly colour: string;
  readonly dash?: number[];
}

interface ChartProps {
  /** Must be the same array on every render, or the chart is rebuilt. */
  readonly lines: readonly Line[];
  readonly unit: string;
  /** The times in seconds, followed by the values of each line. */
  readonly data: Plot.AlignedData;
}

export function Chart({ lines, unit, data }: ChartProps): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot | null>(null);
  const { width } = useSize(frame);
  useEffect(() => {
    if (!frame.current || width === 0) return;
    const { fontFamily } = getComputedStyle(frame.current);
    plot.current = new Plot(plotOptions(lines, unit, width, fontFamily), data, frame.current);
    return () => plot.current?.destroy();
  }, [lines, unit, width, theme.value]);
  useEffect(() => plot.current?.setData(data), [data]);
  return <div class="chart" ref={frame} />;
}

function plotOptions(lines: readonly Line[], unit: string, width: number, fontFamily: string): Plot.Options {
  const axis = { stroke: colourOf('muted'), font: `11px ${fontFamily}`, ticks: { show: false } };
  return {
    width,
    height: HEIGHT,
    padding: [8, 26, 0, 0],
    cursor: { y: false, drag: { x: false, y: false } },
    scales: {
      // By itself, uPlot would give a single point an axis of years.
      x: { range: (_plot, min, max) => [Math.min(min, max - MIN_SPAN_SECONDS), max] },
      y: { range: (_plot, _min, max) => [0, max > 0 ? max * 1.1 : 1] },
    },
    axes: [
      {
        ...axis,
        size: 24,
        space: 70,
        grid: { show: false },
        values: (_plot, times) => times.map((time) => clockTime(time).replace(/:00$/, '')),
      },
      {
        ...axis,
        size: 44,
        space: 30,
        grid: { stroke: colourOf('line'), width: 1 },
        values: (_plot, values) => values.map(formatNumber),
      },
    ],
    series: [
      { label: 'at', value: (plot, time) => legendValue(time ?? plot.data[0].at(-1), clockTime) },
      ...lines.map(
        ({ label, colour, dash }): Plot.Series => ({
          label,
          dash,
          stroke: colourOf(colour),
          width: 1.75,
          points: { show: false, size: 4, fill: colourOf(colour), filter: isolatedPoints },
          value: (plot, value, line, at) =>
            legendValue(at === null ? plot.data[line]?.at(-1) : value, (known) => `${formatNumber(known)}${unit}`),
        }),
      ),
    ],
  };
}

/** Returns the indexes of values between two gaps. No line segment shows them, so they are drawn as dots. */
function isolatedPoints(plot: Plot, line: number): number[] {
  const values = [...(plot.data[line] ?? [])];
  const isGap = (index: number): boolean => (values[index] ?? null) === null;
  return [...values.keys()].filter((index) => !isGap(index) && isGap(index - 1) && isGap(index + 1));
}

function legendValue(value: number | null | undefined, format: (value: number) => string): string {
  return typeof value === 'number' ? format(value) : '–';
}

function clockTime(seconds: number): string {
  return formatTime(seconds * 1000);
}
