import { counted, type MapHost } from '@berth/contracts';
import type { Size } from '../parts/use-size.ts';
import { colourOf } from '../shell/theme.ts';
import { type Box, type Layout, RACK_TITLE_HEIGHT, type Spot, spotsIn, type ZoneBox } from './layout.ts';
import { colourFor, MARK_GRID, MARKED_STATES, MARKS, shareOf, USE_COLOURS } from './marks.ts';

const DIMMED = 0.15;
/** Round corners are slow to draw, and hardly show on a host that is smaller than this. */
const LEAST_ROUNDED_PITCH = 23;
const LEAST_NAMED_PITCH = 44;
const MARK_PATHS = new Map(Object.entries(MARKS).map(([state, path]) => [state, new Path2D(path)]));

export type Palette = Readonly<Record<string, string>>;

interface Square {
  readonly x: number;
  readonly y: number;
  readonly side: number;
}

export interface Picture {
  readonly layout: Layout;
  readonly palette: Palette;
  readonly classIndex: number | undefined;
  /** The other hosts are dimmed. */
  readonly isSought: (host: MapHost) => boolean;
}

export function readPalette(): Palette {
  const states = MARKED_STATES.map((state) => `state-${state}`);
  const variables = [...USE_COLOURS, ...states, 'use-none', 'mark', 'card', 'sunken', 'text', 'muted'];
  return Object.fromEntries(variables.map((variable) => [variable, colourOf(variable)]));
}

/** The side of a host's square. */
export function sideFor(pitch: number): number {
  return pitch - Math.max(1, Math.round(pitch / 9));
}

/** The canvas is only as large as what is in sight, whatever the size of the fleet. */
export function paint(
  canvas: HTMLCanvasElement,
  picture: Picture,
  { width, height }: Size,
  top: number,
): void {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(0, -top);
  pen.lineCap = 'round';
  pen.lineJoin = 'round';
  const { fontFamily } = getComputedStyle(canvas);
  const { layout, palette } = picture;
  const inSight = (box: Box): boolean => box.y + box.height > top && box.y - RACK_TITLE_HEIGHT < top + height;
  const zones = layout.zones.filter(inSight);
  for (const zone of zones) paintZone(pen, zone, palette, fontFamily);
  const racks = zones.flatMap((zone) => zone.racks.filter(inSight));
  pen.font = `11px ${fontFamily}`;
  pen.fillStyle = palette.muted as string;
  if (layout.titled)
    for (const { name, x, y, width } of racks) write(pen, name ?? 'no rack', x, y - 6, width);
  const spots = racks.flatMap((rack) => spotsIn(rack, layout.pitch));
  for (const [sought, some] of Map.groupBy(spots, ({ host }) => picture.isSought(host))) {
    pen.globalAlpha = sought ? 1 : DIMMED;
    paintSquares(pen, some, picture);
    for (const spot of some) paintFace(pen, spot, picture);
  }
}

function paintZone(pen: CanvasRenderingContext2D, zone: ZoneBox, palette: Palette, fontFamily: string): void {
  const { name, racks, x, y, width, height } = zone;
  pen.fillStyle = palette.sunken as string;
  pen.beginPath();
  pen.roundRect(x, y, width, height, 8);
  pen.fill();
  const hosts = counted(
    racks.reduce((sum, rack) => sum + rack.hosts.length, 0),
    'host',
  );
  pen.font = `12px ${fontFamily}`;
  pen.fillStyle = palette.muted as string;
  const hostsWidth = pen.measureText(hosts).width;
  pen.fillText(hosts, x + width - 12 - hostsWidth, y + 20);
  pen.font = `600 12px ${fontFamily}`;
  pen.fillStyle = palette.text as string;
  write(pen, name === undefined ? 'No zone' : `Zone ${name}`, x + 12, y + 20, width - 30 - hostsWidth);
}

function write(pen: CanvasRenderingContext2D, text: string, x: number, y: number, room: number): void {
  const share = room / pen.measureText(text).width;
  const letters = [...text];
  const shown = share >= 1 ? text : `${letters.slice(0, Math.max(1, letters.length * share - 1)).join('')}…`;
  pen.fillText(shown, x, y, room);
}

/** Colour by colour, so that the pen seldom changes. */
function paintSquares(pen: CanvasRenderingContext2D, spots: readonly Spot[], picture: Picture): void {
  const { layout, palette, classIndex } = picture;
  const side = sideFor(layout.pitch);
  for (const [colour, alike] of Map.groupBy(spots, ({ host }) => colourFor(host, classIndex))) {
    pen.fillStyle = palette[colour] as string;
    for (const { x, y } of alike) {
      if (layout.pitch < LEAST_ROUNDED_PITCH) pen.fillRect(x, y, side, side);
      else {
        pen.beginPath();
        pen.roundRect(x, y, side, side, side / 6);
        pen.fill();
      }
    }
  }
}

function paintFace(pen: CanvasRenderingContext2D, { host, x, y }: Spot, picture: Picture): void {
  const { layout, palette, classIndex } = picture;
  const side = sideFor(layout.pitch);
  const mark = MARK_PATHS.get(host.state);
  if (mark) paintMark(pen, mark, { x, y, side }, palette);
  else if (layout.pitch >= LEAST_NAMED_PITCH) {
    pen.fillStyle = ((shareOf(host, classIndex) ?? 0) < 0.5 ? palette.text : palette.card) as string;
    paintName(pen, host.provider, { x, y, side });
  }
}

/** The names in a rack tend to differ at their ends, so a long one loses its start. */
function paintName(pen: CanvasRenderingContext2D, name: string, { x, y, side }: Square): void {
  const room = side - 4;
  const share = room / pen.measureText(name).width;
  const letters = [...name];
  const shown = share >= 1 ? name : `…${letters.slice(-Math.max(1, letters.length * share - 1)).join('')}`;
  pen.textAlign = 'center';
  pen.fillText(shown, x + side / 2, y + side / 2 + 4, room);
}

function paintMark(
  pen: CanvasRenderingContext2D,
  mark: Path2D,
  { x, y, side }: Square,
  palette: Palette,
): void {
  pen.save();
  pen.translate(x, y);
  pen.scale(side / MARK_GRID, side / MARK_GRID);
  pen.strokeStyle = palette.mark as string;
  pen.lineWidth = Math.max(1.3, MARK_GRID / side);
  pen.stroke(mark);
  pen.restore();
}
