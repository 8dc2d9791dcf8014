import type { MapHost } from '@berth/api';
import { byName } from '../components/format.ts';

/** The zoom levels. A pitch is the distance from one host's tile to the next, in pixels. */
export const PITCHES = [6, 7, 8, 9, 10, 12, 14, 17, 20, 23, 26, 30, 36, 44, 56];
/** A taller map scrolls. */
export const MAX_HEIGHT = 760;
const COMPACT_HEIGHT = 400;
const MIN_COMPACT_PITCH = 20;
const ZONE_TITLE_HEIGHT = 30;
export const RACK_TITLE_HEIGHT = 17;
const ZONE_PADDING = 12;
const ZONE_GAP = 10;
const MIN_ZONE_WIDTH = 132;
const MIN_TITLED_RACK_WIDTH = 56;
/** Below this pitch, rack titles would take more space than the racks. */
const MIN_TITLED_PITCH = 12;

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

export interface HostTile {
  readonly host: MapHost;
  readonly rack: RackBox;
  readonly x: number;
  readonly y: number;
}

export function zonesOf(hosts: readonly MapHost[]): Zone[] {
  return groupsOf(hosts, ({ zone }) => zone).map(({ name, hosts: inZone }) => ({
    name,
    racks: groupsOf(inZone, ({ rack, rackPath }) => rackPath ?? rack).map((rack) => ({
      name: rack.name,
      hosts: rack.hosts.toSorted((a, b) => byName(a.provider, b.provider)),
    })),
  }));
}

/** Groups hosts by zone or rack, sorted by name. Hosts without one come last. */
function groupsOf(hosts: readonly MapHost[], nameOf: (host: MapHost) => string | undefined): Rack[] {
  return [...Map.groupBy(hosts, nameOf)]
    .sort(([a], [b]) => (a === undefined ? 1 : b === undefined ? -1 : byName(a, b)))
    .map(([name, members]) => ({ name, hosts: members }));
}

/**
 * Picks the default zoom. A small fleet gets the pitch that fills the map best. A larger fleet gets the largest pitch
 * that needs no scrolling, or else the smallest pitch.
 */
export function fittingPitch(zones: readonly Zone[], width: number): number {
  const layouts = PITCHES.map((pitch) => layOut(zones, pitch, width));
  const density = ({ pitch, height }: Layout): number => pitch ** 2 / height;
  const [compact] = layouts
    .filter(({ pitch, height }) => pitch >= MIN_COMPACT_PITCH && height <= COMPACT_HEIGHT)
    .sort((a, b) => density(b) - density(a));
  const withoutScrolling = layouts.findLast(({ pitch, height }) => pitch <= MIN_COMPACT_PITCH && height <= MAX_HEIGHT);
  return (compact ?? withoutScrolling)?.pitch ?? Math.min(...PITCHES);
}

/** Positions the racks within their zones, and the zones on a map of this width. */
export function layOut(zones: readonly Zone[], pitch: number, width: number): Layout {
  const titled = pitch >= MIN_TITLED_PITCH;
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

function zoneBox({ name, racks }: Zone, pitch: number, titled: boolean, mapWidth: number): ZoneBox {
  const maxWidth = mapWidth - 2 * ZONE_PADDING;
  const title = titled ? RACK_TITLE_HEIGHT : 0;
  const boxes = racks.map((rack): RackBox => {
    const columns = Math.max(1, Math.min(columnsFor(rack), Math.floor(maxWidth / pitch)));
    const width = Math.max(columns * pitch, titled ? MIN_TITLED_RACK_WIDTH : 0);
    return { ...rack, columns, x: 0, y: 0, width, height: Math.ceil(rack.hosts.length / columns) * pitch };
  });
  const gap = Math.min(14, Math.round(pitch * 0.6));
  const inner = flow(boxes, maxWidth, gap, gap + title);
  const width = Math.max(MIN_ZONE_WIDTH, inner.width + 2 * ZONE_PADDING);
  return { name, racks: boxes, x: 0, y: 0, width, height: ZONE_TITLE_HEIGHT + title + inner.height + ZONE_PADDING };
}

/** A rack is drawn taller than wide. A very large rack, and the group of hosts without a rack, are drawn wide. */
function columnsFor({ name, hosts: { length } }: Rack): number {
  if (length > 100) return Math.ceil(length / 10);
  return name === undefined ? Math.min(length, 10) : Math.round(Math.sqrt(length * 0.4));
}

/** Positions the boxes in rows that wrap like text, and returns their total size. */
function flow(boxes: readonly Box[], maxWidth: number, gap: number, rowGap = gap): { width: number; height: number } {
  let [x, y, width, height] = [0, 0, 0, 0];
  for (const box of boxes) {
    if (x > 0 && x + box.width > maxWidth) [x, y] = [0, height + rowGap];
    box.x = x;
    box.y = y;
    width = Math.max(width, x + box.width);
    height = Math.max(height, y + box.height);
    x += box.width + gap;
  }
  return { width, height };
}

/** Gives the boxes of a row equal heights, and widens them to fill the row. */
function justify(row: readonly Box[], maxWidth: number): void {
  const height = Math.max(...row.map((box) => box.height));
  const extraWidth = Math.floor((maxWidth - Math.max(...row.map(({ x, width }) => x + width))) / row.length);
  for (const [index, box] of row.entries()) {
    box.x += index * extraWidth;
    box.width += extraWidth;
    box.height = height;
  }
}

export function tilesIn(rack: RackBox, pitch: number): HostTile[] {
  return rack.hosts.map((host, index) => ({
    host,
    rack,
    x: rack.x + (index % rack.columns) * pitch,
    y: rack.y + Math.floor(index / rack.columns) * pitch,
  }));
}
