import { formatNumber } from './report.ts';

export interface Point {
  readonly hosts: number;
  /** Microseconds for one decision. */
  readonly engine: number;
  readonly scan: number;
}

const [WIDTH, HEIGHT] = [640, 340];
const PLOT = { left: 70, right: 540, top: 40, bottom: 290 };
const SERIES = [
  { key: 'scan', label: 'Plain scan', colour: '#b45309' },
  { key: 'engine', label: 'Berth', colour: '#1d4ed8' },
] as const;

/** An SVG with two logarithmic axes. */
export function chartOf(points: readonly Point[]): string {
  const decades = Math.ceil(Math.log10(Math.max(...points.map(({ scan }) => scan))));
  const [first = 0, last = 0] = [points[0], points.at(-1)].map((point) => Math.log10(point?.hosts ?? 1));
  const x = (hosts: number): number =>
    Math.round(PLOT.left + ((PLOT.right - PLOT.left) * (Math.log10(hosts) - first)) / (last - first));
  const y = (micros: number): number =>
    Math.round(PLOT.bottom - ((PLOT.bottom - PLOT.top) * Math.log10(micros)) / decades);
  const text = (left: number, top: number, words: string, more = ''): string =>
    `<text x="${left}" y="${top}" ${more}>${words}</text>`;
  const grid = Array.from({ length: decades + 1 }, (_, decade) => 10 ** decade).flatMap((micros) => [
    `<path d="M${PLOT.left} ${y(micros)}H${PLOT.right}" stroke="#ddd"/>`,
    text(PLOT.left - 12, y(micros) + 4, formatNumber(micros), 'text-anchor="end"'),
  ]);
  const lines = SERIES.flatMap(({ key, label, colour }) => [
    `<polyline points="${points.map((point) => [x(point.hosts), y(point[key])]).join(' ')}" fill="none" stroke="${colour}" stroke-width="2"/>`,
    ...points.map((point) => `<circle cx="${x(point.hosts)}" cy="${y(point[key])}" r="3" fill="${colour}"/>`),
    text(PLOT.right + 12, y(points.at(-1)?.[key] ?? 1) + 4, label, `fill="${colour}"`),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="13" fill="#333">`,
    '<title>Microseconds for one decision, by the number of hosts</title>',
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    text(PLOT.left, 22, 'Microseconds for one decision', 'font-weight="bold"'),
    ...grid,
    ...points.map(({ hosts }) => text(x(hosts), PLOT.bottom + 20, formatNumber(hosts), 'text-anchor="middle"')),
    text((PLOT.left + PLOT.right) / 2, PLOT.bottom + 40, 'Hosts', 'text-anchor="middle"'),
    ...lines,
    '</svg>\n',
  ].join('\n');
}
