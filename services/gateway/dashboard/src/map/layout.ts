// A domain of the narrowest level, such as a rack, is a block of tiles. Each wider domain is a frame around its parts.
import type { MapHost } from '@berth/api';
import type { Domain } from './domains.ts';

/** The zoom levels. A pitch is the distance from one host's tile to the next, in pixels. */
export const PITCHES = [6, 7, 8, 9, 10, 12, 14, 17, 20, 23, 26, 30, 36, 44, 56];
/** A taller map scrolls. */
export const MAX_HEIGHT = 760;
const COMPACT_HEIGHT = 400;
const MIN_COMPACT_PITCH = 20;
const FRAME_TITLE_HEIGHT = 30;
export const BLOCK_TITLE_HEIGHT = 17;
export const FRAME_PADDING = 12;
const FRAME_GAP = 10;
const MIN_FRAME_WIDTH = 132;
const MIN_TITLED_BLOCK_WIDTH = 56;
/** Below this pitch, the blocks' titles would take more space than the blocks. */
const MIN_TITLED_PITCH = 12;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Block extends Box {
  readonly domain: Domain;
  readonly columns: number;
}

export interface Frame extends Box {
  readonly domain: Domain;
  /** How many frames lie around it. */
  readonly depth: number;
  readonly parts: ReadonlyArray<Frame | Block>;
}

export interface Layout {
  readonly pitch: number;
  readonly titled: boolean;
  readonly height: number;
  /** Each comes before those inside it. */
  readonly frames: readonly Frame[];
  readonly blocks: readonly Block[];
}

export interface HostTile {
  readonly host: MapHost;
  readonly block: Block;
  readonly x: number;
  readonly y: number;
}

/**
 * Picks the default zoom. A small fleet gets the pitch that fills the map best. A larger fleet gets the largest pitch
 * that needs no scrolling, or else the smallest pitch.
 */
export function fittingPitch(domains: readonly Domain[], width: number): number {
  const layouts = PITCHES.map((pitch) => layOut(domains, pitch, width));
  const density = ({ pitch, height }: Layout): number => pitch ** 2 / height;
  const [compact] = layouts
    .filter(({ pitch, height }) => pitch >= MIN_COMPACT_PITCH && height <= COMPACT_HEIGHT)
    .sort((a, b) => density(b) - density(a));
  const withoutScrolling = layouts.findLast(({ pitch, height }) => pitch <= MIN_COMPACT_PITCH && height <= MAX_HEIGHT);
  return (compact ?? withoutScrolling)?.pitch ?? Math.min(...PITCHES);
}

/** Positions the widest domains, and all within them, on a map of this width. */
export function layOut(domains: readonly Domain[], pitch: number, width: number): Layout {
  const outermost = domains.map((domain) => frameOf(domain, 0, pitch, width));
  const { height } = flow(outermost, width, FRAME_GAP);
  for (const row of Map.groupBy(outermost, ({ y }) => y).values()) justify(row, width);
  const [frames, blocks] = [[] as Frame[], [] as Block[]];
  function place(frame: Frame): void {
    frames.push(frame);
    for (const part of frame.parts) {
      part.x += frame.x + FRAME_PADDING;
      part.y += frame.y + FRAME_TITLE_HEIGHT + titleHeightOf(part.domain, pitch);
      if ('parts' in part) place(part);
      else blocks.push(part);
    }
  }
  outermost.forEach(place);
  return { pitch, titled: pitch >= MIN_TITLED_PITCH, height, frames, blocks };
}

/** The room above a block. A frame has its title inside. */
function titleHeightOf({ level, parts }: Domain, pitch: number): number {
  return level !== undefined && parts.length === 0 && pitch >= MIN_TITLED_PITCH ? BLOCK_TITLE_HEIGHT : 0;
}

/** The positions of its parts are still relative to it. */
function frameOf(domain: Domain, depth: number, pitch: number, maxWidth: number): Frame {
  const innerWidth = maxWidth - 2 * FRAME_PADDING;
  const parts = domain.parts.map((part) =>
    part.parts.length > 0 ? frameOf(part, depth + 1, pitch, innerWidth) : blockOf(part, pitch, innerWidth),
  );
  const title = titleHeightOf(domain.parts[0] as Domain, pitch);
  const gap = Math.min(14, Math.round(pitch * 0.6));
  const inner = flow(parts, innerWidth, gap, gap + title);
  const width = Math.min(maxWidth, Math.max(MIN_FRAME_WIDTH, inner.width + 2 * FRAME_PADDING));
  return { domain, depth, parts, x: 0, y: 0, width, height: FRAME_TITLE_HEIGHT + title + inner.height + FRAME_PADDING };
}

function blockOf(domain: Domain, pitch: number, maxWidth: number): Block {
  const columns = Math.max(1, Math.min(columnsFor(domain), Math.floor(maxWidth / pitch)));
  const width = Math.max(columns * pitch, titleHeightOf(domain, pitch) > 0 ? MIN_TITLED_BLOCK_WIDTH : 0);
  return { domain, columns, x: 0, y: 0, width, height: Math.ceil(domain.hosts.length / columns) * pitch };
}

/** A block is drawn taller than wide. A very large one, and that of the hosts without a domain, are drawn wide. */
function columnsFor({ name, hosts: { length } }: Domain): number {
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

export function tilesIn(block: Block, pitch: number): HostTile[] {
  return block.domain.hosts.map((host, index) => ({
    host,
    block,
    x: block.x + (index % block.columns) * pitch,
    y: block.y + Math.floor(index / block.columns) * pitch,
  }));
}
