import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import Plot from 'uplot';
import { formatNumber, formatTime } from '../format.ts';
import { colourOf, theme } from '../shell/theme.ts';
import { useSize } from './use-size.ts';

const HEIGHT = 176;

export interface Line {
  readonly label: string;
  /** A variable of the style sheet. A dash tells the lines apart without it. */
  readonly colour: string;
  readonly dash?: number[];
}

interface ChartProps {
  /** The same list at every call. */
  readonly lines: readonly Line[];
  readonly unit: string;
  /** The times in seconds, then each line's values. */
  readonly data: Plot.AlignedData;
}

export function Chart({ lines, unit, data }: ChartProps): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot | null>(null);
  const { width } = useSize(frame);
  useEffect(() => {
    if (!frame.current || width === 0) return;
    plot.current = new Plot(
      plotOptions(lines, unit, width, getComputedStyle(frame.current).fontFamily),
      data,
      frame.current,
    );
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
    scales: { y: { range: (_plot, _least, most) => [0, most > 0 ? most * 1.1 : 1] } },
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
          points: { show: false, size: 4, fill: colourOf(colour), filter: lonePoints },
          value: (plot, value, line, at) =>
            legendValue(
              at === null ? plot.data[line]?.at(-1) : value,
              (known) => `${formatNumber(known)}${unit}`,
            ),
        }),
      ),
    ],
  };
}

/** A value between two gaps has no line to show it. */
function lonePoints(plot: Plot, line: number): number[] {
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
