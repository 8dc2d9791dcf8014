import { formatCount, type MapDocument, type MapHost } from '@berth/api';
import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { linkTo } from '../browser/location.ts';
import { theme } from '../browser/theme.ts';
import { useSize } from '../browser/use-size.ts';
import { formatShare } from '../components/format.ts';
import { Badge } from '../components/labels.tsx';
import { fittingPitch, type HostTile, layOut, MAX_HEIGHT, PITCHES, tilesIn, zonesOf } from './layout.ts';
import { KEY_MOVES, tileAt } from './navigation.ts';
import { type MapScene, paint, readPalette, tileSizeFor } from './paint.ts';

const ZOOM_KEYS = new Map([
  ['+', 1],
  ['=', 1],
  ['-', -1],
]);

interface MapCanvasProps extends Pick<MapScene, 'classIndex' | 'isHighlighted'> {
  readonly map: MapDocument;
  readonly legend: ComponentChildren;
  /** Extra controls for the toolbar. */
  readonly children: ComponentChildren;
}

/** Draws one tile for each host on a canvas, with zoom, and selection by mouse or keyboard. */
export function MapCanvas({ map, classIndex, isHighlighted, legend, children }: MapCanvasProps): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const summaryId = useId();
  const { width } = useSize(frame);
  const [zoomed, setZoomed] = useState<number>();
  const [selectedHost, setSelectedHost] = useState<string>();

  const zones = useMemo(() => zonesOf(map.hosts), [map]);
  const layout = useMemo(() => layOut(zones, zoomed ?? fittingPitch(zones, width), width), [zones, width, zoomed]);
  const { pitch } = layout;
  const tiles = useMemo(
    () => layout.zones.flatMap(({ racks }) => racks.flatMap((rack) => tilesIn(rack, pitch))),
    [layout],
  );
  const palette = useMemo(readPalette, [theme.value]);
  const size = { width, height: Math.min(layout.height, MAX_HEIGHT) };
  const tile = tiles.find(({ host }) => host.provider === selectedHost);

  function repaint(): void {
    if (canvas.current && frame.current)
      paint(canvas.current, { layout, palette, classIndex, isHighlighted }, size, frame.current.scrollTop);
  }
  useLayoutEffect(repaint, [layout, palette, classIndex, isHighlighted]);

  function zoom(steps: number): void {
    setZoomed(PITCHES[PITCHES.indexOf(pitch) + steps] ?? pitch);
  }

  function goTo(next: HostTile | undefined): void {
    if (!next || !frame.current) return;
    setSelectedHost(next.host.provider);
    const { scrollTop } = frame.current;
    frame.current.scrollTop = Math.min(next.y - pitch, Math.max(scrollTop, next.y + 2 * pitch - size.height));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [step, zoomSteps] = [KEY_MOVES.get(event.key), ZOOM_KEYS.get(event.key)];
    const highlighted = tiles.filter(({ host }) => isHighlighted(host));
    if (step) goTo(tile ? step(highlighted, tile) : highlighted[0]);
    else if (zoomSteps) zoom(zoomSteps);
    else if (event.key === 'Enter') open(tile);
    else return;
    event.preventDefault();
  }

  function tileUnder({ offsetX, offsetY }: MouseEvent): HostTile | undefined {
    return tileAt(tiles, pitch, offsetX, offsetY + (frame.current?.scrollTop ?? 0));
  }

  return (
    <>
      <div class="toolbar">
        {children}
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
          currentTarget.matches(':focus-visible') &&
          goTo(tile && isHighlighted(tile.host) ? tile : tiles.find(({ host }) => isHighlighted(host)))
        }
      >
        <div style={{ height: `${layout.height}px` }}>
          <canvas
            ref={canvas}
            class={tile ? 'pointing' : undefined}
            style={{ height: `${size.height}px` }}
            onMouseMove={(event) => setSelectedHost(tileUnder(event)?.host.provider)}
            onClick={(event) => open(tileUnder(event))}
          />
          {tile && (
            <span
              class="cursor"
              style={{ left: `${tile.x}px`, top: `${tile.y}px`, width: `${tileSizeFor(pitch)}px` }}
            />
          )}
        </div>
      </div>
      <p class="host-summary" id={summaryId} aria-live="polite">
        {tile ? <HostSummary host={tile.host} classes={map.classes} /> : <KeyboardHelp />}
      </p>
    </>
  );
}

function open(tile: HostTile | undefined): void {
  if (tile) location.assign(linkTo('providers', { name: tile.host.provider }));
}

function HostSummary({ host, classes }: { host: MapHost; classes: readonly string[] }): JSX.Element {
  const { provider, state, zone, rack, rackPath, instances, use } = host;
  return (
    <>
      <b class="name">{provider}</b>
      <Badge status={state} />
      {zone !== undefined && <span>zone {zone}</span>}
      {rack !== undefined && <span>rack {rackPath ?? rack}</span>}
      <span>{formatCount(instances, 'instance')}</span>
      {use.map(
        (share, index) =>
          share !== null && (
            <span key={classes[index]}>
              {classes[index]} <b>{formatShare(share)}</b>
            </span>
          ),
      )}
    </>
  );
}

function KeyboardHelp(): JSX.Element {
  return (
    <span>
      Point at a host, or move with the arrow keys. <kbd>PgUp</kbd> and <kbd>PgDn</kbd> go by rack, and <kbd>Enter</kbd>{' '}
      opens it.
    </span>
  );
}
