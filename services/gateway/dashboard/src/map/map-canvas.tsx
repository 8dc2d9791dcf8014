import { formatCount, type MapDocument, type MapHost } from '@berth/api';
import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { linkTo } from '../browser/location.ts';
import { theme } from '../browser/theme.ts';
import { useSize } from '../browser/use-size.ts';
import { formatShare } from '../components/format.ts';
import { Badge } from '../components/labels.tsx';
import { domainsOf } from './domains.ts';
import { fittingPitch, type HostTile, layOut, MAX_HEIGHT, PITCHES, tilesIn } from './layout.ts';
import { KEY_MOVES, tileAt } from './navigation.ts';
import { type MapScene, paint, readPalette, tileSizeFor } from './paint.ts';

const ZOOM_KEYS = new Map([
  ['+', 1],
  ['=', 1],
  ['-', -1],
]);

/** The highlighted hosts, in the map's order. */
export interface Matches {
  readonly tiles: readonly HostTile[];
  /** That of the cursor among them, or -1. */
  readonly position: number;
  goTo(tile: HostTile | undefined): void;
}

interface MapCanvasProps extends Pick<MapScene, 'classIndex' | 'isHighlighted'> {
  readonly map: MapDocument;
  readonly legend: ComponentChildren;
  /** Extra controls for the toolbar. */
  readonly children: (matches: Matches) => ComponentChildren;
}

/** Draws one tile for each host on a canvas, with zoom, and selection by mouse or keyboard. */
export function MapCanvas({ map, classIndex, isHighlighted, legend, children }: MapCanvasProps): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const summaryId = useId();
  const { width } = useSize(frame);
  const [zoomed, setZoomed] = useState<number>();
  const cursor = useRef<HTMLSpanElement>(null);
  const [selected, setSelected] = useState<{ name?: string; byKeyboard?: boolean }>({});

  const domains = useMemo(() => domainsOf(map), [map]);
  const layout = useMemo(
    () => layOut(domains, zoomed ?? fittingPitch(domains, width), width),
    [domains, width, zoomed],
  );
  const { pitch } = layout;
  const tiles = useMemo(() => layout.blocks.flatMap((block) => tilesIn(block, pitch)), [layout]);
  const palette = useMemo(readPalette, [theme.value]);
  const size = { width, height: Math.min(layout.height, MAX_HEIGHT) };
  const tile = tiles.find(({ host }) => host.provider === selected.name);
  const highlighted = useMemo(() => tiles.filter(({ host }) => isHighlighted(host)), [tiles, isHighlighted]);
  const position = tile ? highlighted.indexOf(tile) : -1;

  function repaint(): void {
    if (canvas.current && frame.current)
      paint(canvas.current, { layout, palette, classIndex, isHighlighted }, size, frame.current.scrollTop);
  }
  useLayoutEffect(repaint, [layout, palette, classIndex, isHighlighted]);

  function zoom(steps: number): void {
    setZoomed(PITCHES[PITCHES.indexOf(pitch) + steps] ?? pitch);
  }

  function goTo(next: HostTile | undefined): void {
    if (next) setSelected({ name: next.host.provider, byKeyboard: true });
  }
  // This scrolls both the map and the page.
  useLayoutEffect(() => {
    if (selected.byKeyboard) cursor.current?.scrollIntoView({ block: 'nearest' });
  }, [selected, pitch]);

  function point(event: MouseEvent): void {
    const name = tileUnder(event)?.host.provider;
    if (name !== selected.name) setSelected({ name });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [step, zoomSteps] = [KEY_MOVES.get(event.key), ZOOM_KEYS.get(event.key)];
    if (step) goTo(tile ? step(highlighted, tile) : highlighted[0]);
    else if (zoomSteps) zoom(zoomSteps);
    else if (event.key === 'Enter') openHost(tile);
    else return;
    event.preventDefault();
  }

  function tileUnder({ offsetX, offsetY }: MouseEvent): HostTile | undefined {
    return tileAt(tiles, pitch, offsetX, offsetY + (frame.current?.scrollTop ?? 0));
  }

  return (
    <>
      <div class="toolbar">
        {children({ tiles: highlighted, position, goTo })}
        <span class="zoom">
          <button type="button" aria-label="Zoom out" onClick={() => zoom(-1)}>
            −
          </button>
          <button type="button" onClick={() => setZoomed(undefined)}>
            Fit
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => zoom(1)}>
            +
          </button>
        </span>
        {legend}
      </div>
      <div>
        <div
          class="map"
          ref={frame}
          role="application"
          aria-label={`Map of ${formatCount(tiles.length, 'host')}`}
          aria-describedby={summaryId}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: the map handles keys, and no interactive role fits a canvas
          tabIndex={0}
          style={{ height: `${size.height}px` }}
          onScroll={repaint}
          onKeyDown={onKeyDown}
          onFocus={({ currentTarget }) =>
            currentTarget.matches(':focus-visible') && goTo(highlighted[Math.max(position, 0)])
          }
        >
          <div style={{ height: `${layout.height}px` }}>
            <canvas
              ref={canvas}
              class={tile ? 'pointing' : undefined}
              style={{ height: `${size.height}px` }}
              onMouseMove={point}
              onClick={(event) => openHost(tileUnder(event))}
            />
            {tile && (
              <span
                ref={cursor}
                class="cursor"
                style={{ left: `${tile.x}px`, top: `${tile.y}px`, width: `${tileSizeFor(pitch)}px` }}
              />
            )}
          </div>
        </div>
        <p class="host-summary" id={summaryId} aria-live="polite">
          {tile ? <HostSummary host={tile.host} map={map} /> : <KeyboardHelp level={map.levels.at(-1)} />}
        </p>
      </div>
    </>
  );
}

export function openHost(tile: HostTile | undefined): void {
  if (tile) location.assign(linkTo('providers', { name: tile.host.provider }));
}

function HostSummary({ host, map: { levels, classes } }: { host: MapHost; map: MapDocument }): JSX.Element {
  const { provider, state, domains, instances, use } = host;
  return (
    <>
      <b class="name">{provider}</b>
      <Badge status={state} />
      {domains.map(
        (name, depth) =>
          name !== null && (
            <span key={levels[depth]}>
              {levels[depth]} {name}
            </span>
          ),
      )}
      <span>{formatCount(instances, 'instance')}</span>
      {use.map(
        (share, index) =>
          share !== null && (
            <span key={classes[index]}>
              {classes[index]} <b>{share > 1 ? 'over 100%' : formatShare(share)}</b>
            </span>
          ),
      )}
    </>
  );
}

function KeyboardHelp({ level }: { level: string | undefined }): JSX.Element {
  return (
    <span>
      Point at a host, or move with the arrow keys. <kbd>Enter</kbd> opens it.{' '}
      {level && (
        <>
          <kbd>PgUp</kbd> and <kbd>PgDn</kbd> go by {level}.
        </>
      )}
    </span>
  );
}
