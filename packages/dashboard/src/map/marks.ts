import type { HostState, MapHost } from '@berth/contracts';

export const MARK_GRID = 12;

/** A state has a shape as well as a colour. Each is a stroked path on a square of MARK_GRID. */
export const MARKS: Readonly<Record<Exclude<HostState, 'ready'>, string>> = {
  down: 'M3.5 3.5l5 5M8.5 3.5l-5 5',
  draining: 'M6 3v6M3.5 6.5L6 9l2.5-2.5',
  overCapacity: 'M6 2.8v3.8M6 9.1v.1',
  disabled: 'M3.2 6h5.6',
  maintenance: 'M4.5 3.5v5M7.5 3.5v5',
  fenced: 'M3.5 3.5h5v5h-5z',
};

export const MARKED_STATES = Object.keys(MARKS) as Array<keyof typeof MARKS>;

/** The variables of the style sheet. They only darken, or only lighten, so they can be read without their hues. */
export const USE_COLOURS = Array.from({ length: 10 }, (_, tenth) => `use-${tenth}`);

/** The used share of a class, by its index, or of the host's fullest class. Null if it has none. */
export function shareOf({ use }: MapHost, classIndex: number | undefined): number | null {
  if (classIndex !== undefined) return use[classIndex] ?? null;
  return use.reduce((most, share) => (share === null ? most : Math.max(share, most ?? 0)), null);
}

export function colourFor(host: MapHost, classIndex: number | undefined): string {
  if (host.state !== 'ready') return `state-${host.state}`;
  const share = shareOf(host, classIndex);
  if (share === null) return 'use-none';
  return `use-${Math.min(USE_COLOURS.length - 1, Math.floor(share * USE_COLOURS.length))}`;
}
