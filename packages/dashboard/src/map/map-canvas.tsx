import { counted, type MapDocument, type MapHost } from '@berth/contracts';
import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { linkTo } from '../addresses.ts';
import { formatShare } from '../format.ts';
import { Badge } from '../parts/labels.tsx';
import { useSize } from '../parts/use-size.ts';
import { theme } from '../shell/theme.ts';
import { fittingPitch, layOut, MOST_HEIGHT, PITCHES, type Spot, spotsIn, zonesOf } from './layout.ts';
import { STEPS, spotAt } from './navigation.ts';
import { type Picture, paint, readPalette, sideFor } from './paint.ts';

const ZOOM_KEYS = new Map([
  ['+', 1],
  ['=', 1],
  ['-', -1],
]);

interface MapCanvasProps extends Pick<Picture, 'classIndex' | 'isSought'> {
  readonly map: MapDocument;
  readonly legend: ComponentChildren;
  /** More controls, for beside the zoom. */
  readonly children: ComponentChildren;
}

export function MapCanvas({ map, classIndex, isSought, legend, children }: MapCanvasProps): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const readoutId = useId();
  const { width } = useSize(frame);
  const [zoomed, setZoomed] = useState<number>();
  const [pointed, setPointed] = useState<string>();

  const zones = useMemo(() => zonesOf(map.hosts), [map]);
  const layout = useMemo(
    () => layOut(zones, zoomed ?? fittingPitch(zones, width), width),
    [zones, width, zoomed],
  );
  const { pitch } = layout;
  const spots = useMemo(
    () => layout.zones.flatMap(({ racks }) => racks.flatMap((rack) => spotsIn(rack, pitch))),
    [layout],
  );
  const palette = useMemo(readPalette, [theme.value]);
  const size = { width, height: Math.min(layout.height, MOST_HEIGHT) };
  const spot = spots.find(({ host }) => host.provider === pointed);

  function repaint(): void {
    if (canvas.current && frame.current)
      paint(canvas.current, { layout, palette, classIndex, isSought }, size, frame.current.scrollTop);
  }
  useLayoutEffect(repaint, [layout, palette, classIndex, isSought]);

  function zoom(steps: number): void {
    setZoomed(PITCHES[PITCHES.indexOf(pitch) + steps] ?? pitch);
  }

  function goTo(next: Spot | undefined): void {
    if (!next || !frame.current) return;
    setPointed(next.host.provider);
    const { scrollTop } = frame.current;
    frame.current.scrollTop = Math.min(next.y - pitch, Math.max(scrollTop, next.y + 2 * pitch - size.height));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [step, zoomSteps] = [STEPS.get(event.key), ZOOM_KEYS.get(event.key)];
    const sought = spots.filter(({ host }) => isSought(host));
    if (step) goTo(spot ? step(sought, spot) : sought[0]);
    else if (zoomSteps) zoom(zoomSteps);
    else if (event.key === 'Enter') open(spot);
    else return;
    event.preventDefault();
  }

  function under({ offsetX, offsetY }: MouseEvent): Spot | undefined {
    return spotAt(spots, pitch, offsetX, offsetY + (frame.current?.scrollTop ?? 0));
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
        aria-label={`Map of ${counted(spots.length, 'host')}`}
        aria-describedby={readoutId}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys, and no other role says so of a canvas
        tabIndex={0}
        style={{ height: `${size.height}px` }}
        onScroll={repaint}
        onKeyDown={onKeyDown}
        onFocus={({ currentTarget }) =>
          currentTarget.matches(':focus-visible') &&
          goTo(spot && isSought(spot.host) ? spot : spots.find(({ host }) => isSought(host)))
        }
      >
        <div style={{ height: `${layout.height}px` }}>
          <canvas
            ref={canvas}
            class={spot ? 'pointing' : undefined}
            style={{ height: `${size.height}px` }}
            onMouseMove={(event) => setPointed(under(event)?.host.provider)}
            onClick={(event) => open(under(event))}
          />
          {spot && (
            <span
              class="cursor"
              style={{ left: `${spot.x}px`, top: `${spot.y}px`, width: `${sideFor(pitch)}px` }}
            />
          )}
        </div>
      </div>
      <p class="readout" id={readoutId} aria-live="polite">
        {spot ? <Readout host={spot.host} classes={map.classes} /> : <Keys />}
      </p>
    </>
  );
}

function open(spot: Spot | undefined): void {
  if (spot) location.assign(linkTo('providers', { name: spot.host.provider }));
}

function Readout({ host, classes }: { host: MapHost; classes: readonly string[] }): JSX.Element {
  const { provider, state, zone, rack, instances, use } = host;
  return (
    <>
      <b class="name">{provider}</b>
      <Badge word={state} />
      {zone !== undefined && <span>zone {zone}</span>}
      {rack !== undefined && <span>rack {rack}</span>}
      <span>{counted(instances, 'instance')}</span>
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

function Keys(): JSX.Element {
  return (
    <span>
      Point at a host, or move with the arrow keys. <kbd>PgUp</kbd> and <kbd>PgDn</kbd> go by rack, and{' '}
      <kbd>Enter</kbd> opens it.
    </span>
  );
}
