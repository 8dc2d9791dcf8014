import type { HostTile } from './layout.ts';

/** Sideways distance counts more than forward distance, so that arrow keys stay in their row or column. */
const OFF_AXIS_WEIGHT = 4;

type KeyMove = (tiles: readonly HostTile[], from: HostTile) => HostTile | undefined;

/** The tile that each key moves to. Tiles are sorted by their domains and then by name. */
export const KEY_MOVES = new Map<string, KeyMove>([
  ['ArrowLeft', towards(-1, 0)],
  ['ArrowRight', towards(1, 0)],
  ['ArrowUp', towards(0, -1)],
  ['ArrowDown', towards(0, 1)],
  ['PageUp', (tiles, from) => firstOfBlock(tiles, tiles[tiles.findIndex(inSameBlock(from)) - 1])],
  ['PageDown', (tiles, from) => tiles[tiles.findLastIndex(inSameBlock(from)) + 1]],
  ['Home', (tiles) => tiles[0]],
  ['End', (tiles) => tiles.at(-1)],
]);

function inSameBlock(tile: HostTile): (other: HostTile) => boolean {
  return ({ block }) => block === tile.block;
}

function firstOfBlock(tiles: readonly HostTile[], member: HostTile | undefined): HostTile | undefined {
  return member && tiles.find(inSameBlock(member));
}

function towards(right: number, down: number): KeyMove {
  return (tiles, from) => {
    let nearest: HostTile | undefined;
    let min = Number.POSITIVE_INFINITY;
    for (const tile of tiles) {
      const [x, y] = [tile.x - from.x, tile.y - from.y];
      const along = x * right + y * down;
      const distance = along + OFF_AXIS_WEIGHT * Math.abs(x * down + y * right);
      if (along > 0 && distance < min) [nearest, min] = [tile, distance];
    }
    return nearest;
  };
}

export function tileAt(tiles: readonly HostTile[], pitch: number, x: number, y: number): HostTile | undefined {
  return tiles.find((tile) => x >= tile.x && x < tile.x + pitch && y >= tile.y && y < tile.y + pitch);
}
