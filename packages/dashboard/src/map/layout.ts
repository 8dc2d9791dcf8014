import type { MapHost } from '@berth/contracts';
import { byName } from '../format.ts';

/** From one host to the next, in pixels. */
export const PITCHES = [6, 7, 8, 9, 10, 12, 14, 17, 20, 23, 26, 30, 36, 44, 56];
/** A map that is higher than this scrolls. */
export const MOST_HEIGHT = 760;
const SNUG_HEIGHT = 400;
const LEAST_SNUG_PITCH = 20;
const ZONE_TITLE_HEIGHT = 30;
export const RACK_TITLE_HEIGHT = 17;
const ZONE_PADDING = 12;
const ZONE_GAP = 10;
const NARROWEST_ZONE = 132;
const NARROWEST_TITLED_RACK = 56;
/** Below this, titles would take more room than the racks. */
const LEAST_TITLED_PITCH = 12;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Rack {
  readonly name: string | undefined;
  readonly hosts: readonly MapHost[];
}

export interface Zone {
  readonly name: string | undefined;
  readonly racks: readonly Rack[];
}

export interface RackBox extends Box, Rack {
  readonly columns: number;
}

export interface ZoneBox extends Box, Zone {
  readonly racks: readonly RackBox[];
}

export interface Layout {
  readonly pitch: number;
  readonly titled: boolean;
  readonly height: number;
  readonly zones: readonly ZoneBox[];
}

export interface Spot {
  readonly host: MapHost;
  readonly rack: RackBox;
  readonly x: number;
  readonly y: number;
}

export function zonesOf(hosts: readonly MapHost[]): Zone[] {
  return groupsOf(hosts, 'zone').map(({ name, hosts: inZone }) => ({
    name,
    racks: groupsOf(inZone, 'rack').map((rack) => ({
      name: rack.name,
      hosts: rack.hosts.toSorted((a, b) => byName(a.provider, b.provider)),
    })),
  }));
}

/** In order of their names, and last the hosts that have none. */
function groupsOf(hosts: readonly MapHost[], level: 'zone' | 'rack'): Rack[] {
  return [...Map.groupBy(hosts, (host) => host[level])]
    .sort(([a], [b]) => (a === undefined ? 1 : b === undefined ? -1 : byName(a, b)))
    .map(([name, members]) => ({ name, hosts: members }));
}

/**
 * A small fleet gets the pitch that wastes least of its picture. A larger one gets the largest at which all of it is
 * in sight, or else the least.
 */
export function fittingPitch(zones: readonly Zone[], width: number): number {
  const layouts = PITCHES.map((pitch) => layOut(zones, pitch, width));
  const filling = ({ pitch, height }: Layout): number => pitch ** 2 / height;
  const [snug] = layouts
    .filter(({ pitch, height }) => pitch >= LEAST_SNUG_PITCH && height <= SNUG_HEIGHT)
    .sort((a, b) => filling(b) - filling(a));
  const inSight = layouts.findLast(({ pitch, height }) => pitch <= LEAST_SNUG_PITCH && height <= MOST_HEIGHT);
  return (snug ?? inSight)?.pitch ?? Math.min(...PITCHES);
}

export function layOut(zones: readonly Zone[], pitch: number, width: number): Layout {
  const titled = pitch >= LEAST_TITLED_PITCH;
  const boxes = zones.map((zone) => zoneBox(zone, pitch, titled, width));
  const { height } = flow(boxes, width, ZONE_GAP);
  for (const row of Map.groupBy(boxes, ({ y }) => y).values()) justify(row, width);
  for (const zone of boxes) {
    for (const rack of zone.racks) {
      rack.x += zone.x + ZONE_PADDING;
      rack.y += zone.y + ZONE_TITLE_HEIGHT + (titled ? RACK_TITLE_HEIGHT : 0);
    }
  }
  return { pitch, titled, height, zones: boxes };
}

function zoneBox({ name, racks }: Zone, pitch: number, titled: boolean, widest: number): ZoneBox {
  const room = widest - 2 * ZONE_PADDING;
  const title = titled ? RACK_TITLE_HEIGHT : 0;
  const boxes = racks.map((rack): RackBox => {
    const columns = Math.max(1, Math.min(columnsFor(rack), Math.floor(room / pitch)));
    const width = Math.max(columns * pitch, titled ? NARROWEST_TITLED_RACK : 0);
    return { ...rack, columns, x: 0, y: 0, width, height: Math.ceil(rack.hosts.length / columns) * pitch };
  });
  const gap = Math.min(14, Math.round(pitch * 0.6));
  const inner = flow(boxes, room, gap, gap + title);
  const width = Math.max(NARROWEST_ZONE, inner.width + 2 * ZONE_PADDING);
  return {
    name,
    racks: boxes,
    x: 0,
    y: 0,
    width,
    height: ZONE_TITLE_HEIGHT + title + inner.height + ZONE_PADDING,
  };
}

/** A rack stands upright. The hosts that name no rack lie flat, as does a rack that is too large to be one. */
function columnsFor({ name, hosts: { length } }: Rack): number {
  if (length > 100) return Math.ceil(length / 10);
  return name === undefined ? Math.min(length, 10) : Math.round(Math.sqrt(length * 0.4));
}

/** Sets the boxes in rows, like words on a page, and gives the size of them all. */
function flow(
  boxes: readonly Box[],
  room: number,
  gap: number,
  rowGap = gap,
): { width: number; height: number } {
  let [x, y, width, height] = [0, 0, 0, 0];
  for (const box of boxes) {
    if (x > 0 && x + box.width > room) [x, y] = [0, height + rowGap];
    box.x = x;
    box.y = y;
    width = Math.max(width, x + box.width);
    height = Math.max(height, y + box.height);
    x += box.width + gap;
  }
  return { width, height };
}

/** Makes a row's boxes equally high, and widens them until they fill it. */
function justify(row: readonly Box[], room: number): void {
  const height = Math.max(...row.map((box) => box.height));
  const spare = Math.floor((room - Math.max(...row.map(({ x, width }) => x + width))) / row.length);
  for (const [index, box] of row.entries()) {
    box.x += index * spare;
    box.width += spare;
    box.height = height;
  }
}

export function spotsIn(rack: RackBox, pitch: number): Spot[] {
  return rack.hosts.map((host, index) => ({
    host,
    rack,
    x: rack.x + (index % rack.columns) * pitch,
    y: rack.y + Math.floor(index / rack.columns) * pitch,
  }));
}
