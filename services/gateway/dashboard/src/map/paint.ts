import { formatCount, type MapHost } from '@berth/api';
import { colourOf } from '../browser/theme.ts';
import type { Size } from '../browser/use-size.ts';
import { colourFor, HOST_COLOURS, ICON_GRID, STATE_ICONS, utilizationOf } from './colours-and-icons.ts';
import {
  BLOCK_TITLE_HEIGHT,
  type Box,
  FRAME_PADDING,
  type Frame,
  type HostTile,
  type Layout,
  tilesIn,
} from './layout.ts';

const DIMMED_ALPHA = 0.15;
/** Rounded corners are slow to draw, and barely visible below this pitch. */
const MIN_ROUNDED_PITCH = 23;
const MIN_NAMED_PITCH = 44;
const ICON_PATHS = new Map(Object.entries(STATE_ICONS).map(([state, path]) => [state, new Path2D(path)]));

export type Palette = Readonly<Record<string, string>>;

interface Square {
  readonly x: number;
  readonly y: number;
  readonly side: number;
}

export interface MapScene {
  readonly layout: Layout;
  readonly palette: Palette;
  readonly classIndex: number | undefined;
  /** Hosts that are not highlighted are dimmed. */
  readonly isHighlighted: (host: MapHost) => boolean;
}

export function readPalette(): Palette {
  const variables = [...HOST_COLOURS, 'mark', 'card', 'sunken', 'text', 'muted'];
  return Object.fromEntries(variables.map((variable) => [variable, colourOf(variable)]));
}

/** Returns the side of a host's square, which leaves a gap between tiles. */
export function tileSizeFor(pitch: number): number {
  return pitch - Math.max(1, Math.round(pitch / 9));
}

/** Paints the part of the map that is scrolled into view. The canvas never grows with the fleet. */
export function paint(canvas: HTMLCanvasElement, scene: MapScene, { width, height }: Size, top: number): void {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext('2d') as CanvasRenderingContext2D;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.translate(0, -top);
  context.lineCap = 'round';
  context.lineJoin = 'round';
  const { fontFamily } = getComputedStyle(canvas);
  const { layout, palette } = scene;
  const isVisible = (box: Box): boolean => box.y + box.height > top && box.y - BLOCK_TITLE_HEIGHT < top + height;
  for (const frame of layout.frames.filter(isVisible)) paintFrame(context, frame, palette, fontFamily);
  const blocks = layout.blocks.filter(isVisible);
  context.font = `11px ${fontFamily}`;
  context.fillStyle = palette.muted as string;
  for (const { domain, x, y, width } of layout.titled ? blocks : [])
    if (domain.level) fillTruncatedText(context, domain.name ?? `no ${domain.level}`, x, y - 6, width);
  const tiles = blocks.flatMap((block) => tilesIn(block, layout.pitch));
  for (const [highlighted, group] of Map.groupBy(tiles, ({ host }) => scene.isHighlighted(host))) {
    context.globalAlpha = highlighted ? 1 : DIMMED_ALPHA;
    paintSquares(context, group, scene);
    for (const tile of group) paintIconOrName(context, tile, scene);
  }
}

function paintFrame(context: CanvasRenderingContext2D, frame: Frame, palette: Palette, fontFamily: string): void {
  const { domain, depth, x, y, width, height } = frame;
  context.fillStyle = (depth % 2 === 0 ? palette.sunken : palette.card) as string;
  context.beginPath();
  context.roundRect(x, y, width, height, 8);
  context.fill();
  const hosts = formatCount(domain.hosts.length, 'host');
  context.font = `12px ${fontFamily}`;
  context.fillStyle = palette.muted as string;
  const hostsWidth = context.measureText(hosts).width;
  context.fillText(hosts, x + width - FRAME_PADDING - hostsWidth, y + 20);
  context.font = `600 12px ${fontFamily}`;
  context.fillStyle = palette.text as string;
  const title = domain.level && (domain.name === undefined ? `no ${domain.level}` : `${domain.level} ${domain.name}`);
  fillTruncatedText(context, title ?? 'all hosts', x + FRAME_PADDING, y + 20, width - 30 - hostsWidth);
}

function fillTruncatedText(
  context: CanvasRenderingContext2D,
  text: string,
  x: number,
  y: number,
  maxWidth: number,
): void {
  const share = maxWidth / context.measureText(text).width;
  const letters = [...text];
  const shown = share >= 1 ? text : `${letters.slice(0, Math.max(1, letters.length * share - 1)).join('')}…`;
  context.fillText(shown, x, y, maxWidth);
}

/** Paints one colour at a time, because changing `fillStyle` is slow. */
function paintSquares(context: CanvasRenderingContext2D, tiles: readonly HostTile[], scene: MapScene): void {
  const { layout, palette, classIndex } = scene;
  const side = tileSizeFor(layout.pitch);
  for (const [colour, sameColour] of Map.groupBy(tiles, ({ host }) => colourFor(host, classIndex))) {
    context.fillStyle = palette[colour] as string;
    for (const { x, y } of sameColour) {
      if (layout.pitch < MIN_ROUNDED_PITCH) context.fillRect(x, y, side, side);
      else {
        context.beginPath();
        context.roundRect(x, y, side, side, side / 6);
        context.fill();
      }
    }
  }
}

function paintIconOrName(context: CanvasRenderingContext2D, { host, x, y }: HostTile, scene: MapScene): void {
  const { layout, palette, classIndex } = scene;
  const side = tileSizeFor(layout.pitch);
  const icon = ICON_PATHS.get(host.state);
  if (icon) paintIcon(context, icon, { x, y, side }, palette);
  else if (layout.pitch >= MIN_NAMED_PITCH) {
    context.fillStyle = ((utilizationOf(host, classIndex) ?? 0) < 0.5 ? palette.text : palette.card) as string;
    paintName(context, host.provider, { x, y, side });
  }
}

/** Names in one rack tend to differ at the end, so a long name is truncated at the start. */
function paintName(context: CanvasRenderingContext2D, name: string, { x, y, side }: Square): void {
  const maxWidth = side - 4;
  const share = maxWidth / context.measureText(name).width;
  const letters = [...name];
  const shown = share >= 1 ? name : `…${letters.slice(-Math.max(1, letters.length * share - 1)).join('')}`;
  context.textAlign = 'center';
  context.fillText(shown, x + side / 2, y + side / 2 + 4, maxWidth);
}

function paintIcon(context: CanvasRenderingContext2D, icon: Path2D, { x, y, side }: Square, palette: Palette): void {
  context.save();
  context.translate(x, y);
  context.scale(side / ICON_GRID, side / ICON_GRID);
  context.strokeStyle = palette.mark as string;
  context.lineWidth = Math.max(1.3, ICON_GRID / side);
  context.stroke(icon);
  context.restore();
}
