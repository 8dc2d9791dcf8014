import type { MapHost } from '@berth/contracts';
import { byName } from '../format.ts';

/** From one host to the next, in pixels. */
export const PITCHES = [6, 7, 8, 9, 10, 12, 14, 17, 20, 23, 26, 30, 36, 44];
export const ZONE_TITLE_HEIGHT = 30;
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
  readonly width: number;
  readonly height: number;
}

export interface Rack {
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
  const groups = new Map<string | undefined, MapHost[]>();
  for (const host of hosts) {
    const group = groups.get(host[level]);
    if (group) group.push(host);
    else groups.set(host[level], [host]);
  }
  return [...groups]
    .sort(([a], [b]) => (a === undefined ? 1 : b === undefined ? -1 : byName(a, b)))
    .map(([name, members]) => ({ name, hosts: members }));
}

/** The largest pitch at which all of the fleet is in sight, or else the least. */
export function fittingPitch(zones: readonly Zone[], width: number, height: number): number {
  return PITCHES.findLast((pitch) => layOut(zones, pitch, width).height <= height) ?? Math.min(...PITCHES);
}

export function layOut(zones: readonly Zone[], pitch: number, width: number): Layout {
  const titled = pitch >= LEAST_TITLED_PITCH;
  const boxes = zones.map((zone) => zoneBox(zone, pitch, titled, width));
  const { height } = flow(boxes, width, ZONE_GAP);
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
    const columns = Math.max(1, Math.min(columnsFor(rack.hosts.length), Math.floor(room / pitch)));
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

/** A rack stands upright. What is too large to be one, such as all hosts that name no rack, lies flat. */
function columnsFor(hosts: number): number {
  return hosts <= 100 ? Math.round(Math.sqrt(hosts * 0.6)) : Math.ceil(hosts / 10);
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

export function spotsIn(rack: RackBox, pitch: number): Spot[] {
  return rack.hosts.map((host, index) => ({
    host,
    rack,
    x: rack.x + (index % rack.columns) * pitch,
    y: rack.y + Math.floor(index / rack.columns) * pitch,
  }));
}
