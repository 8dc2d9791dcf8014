import type { HostState, MapHost } from '@berth/api';

export const ICON_GRID = 12;

/** Each state has an icon, so that colour is not the only cue. It is an SVG path on a square of ICON_GRID units. */
export const STATE_ICONS: Readonly<Record<Exclude<HostState, 'ready'>, string>> = {
  down: 'M3.5 3.5l5 5M8.5 3.5l-5 5',
  draining: 'M6 3v6M3.5 6.5L6 9l2.5-2.5',
  overCapacity: 'M6 2.8v3.8M6 9.1v.1',
  disabled: 'M3.2 6h5.6',
  maintenance: 'M4.5 3.5v5M7.5 3.5v5',
  fenced: 'M3.5 3.5h5v5h-5z',
};

export const STATES_WITH_ICONS = Object.keys(STATE_ICONS) as Array<keyof typeof STATE_ICONS>;

/** The CSS variables for ten levels of utilization. They are ordered by lightness, for colour-blind readers. */
export const USAGE_COLOURS = Array.from({ length: 10 }, (_, tenth) => `use-${tenth}`);

/** Every CSS variable that `colourFor` can return. */
export const HOST_COLOURS = [...USAGE_COLOURS, 'use-none', ...STATES_WITH_ICONS.map((state) => `state-${state}`)];

/** Returns the utilization of the class at `classIndex`, or else of the fullest class. Null if the host lacks it. */
export function utilizationOf({ use }: MapHost, classIndex: number | undefined): number | null {
  if (classIndex !== undefined) return use[classIndex] ?? null;
  return use.reduce((max, share) => (share === null ? max : Math.max(share, max ?? 0)), null);
}

export function colourFor(host: MapHost, classIndex: number | undefined): string {
  if (host.state !== 'ready') return `state-${host.state}`;
  const share = utilizationOf(host, classIndex);
  if (share === null) return 'use-none';
  return `use-${Math.min(USAGE_COLOURS.length - 1, Math.floor(share * USAGE_COLOURS.length))}`;
}
