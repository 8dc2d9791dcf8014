import type { HostState, MapDocument, MapHost } from '@berth/api';
import type { JSX } from 'preact';
import { useCallback } from 'preact/hooks';
import { pushQuery, queryValue, replaceQuery } from '../browser/location.ts';
import { formatNumber, humanize } from '../components/format.ts';
import { ICON_GRID, STATE_ICONS, STATES_WITH_ICONS, USAGE_COLOURS } from './colours-and-icons.ts';
import { MapCanvas, type Matches, openHost } from './map-canvas.tsx';

/** The search, the class and the state are in the URL, so that they are still there after a visit to a host. */
export function FleetMap({ map }: { map: MapDocument }): JSX.Element {
  const [search = '', resourceClass = ''] = [queryValue('search'), queryValue('class')];
  const state = STATES_WITH_ICONS.find((each) => each === queryValue('state'));
  const part = search.trim().toLowerCase();
  const isHighlighted = useCallback(
    (host: MapHost) => (!state || host.state === state) && (!part || host.provider.toLowerCase().includes(part)),
    [part, state],
  );
  const classIndex = map.classes.includes(resourceClass) ? map.classes.indexOf(resourceClass) : undefined;
  return (
    <MapCanvas
      map={map}
      classIndex={classIndex}
      isHighlighted={isHighlighted}
      legend={<Legend hosts={map.hosts} selected={state} onSelect={(chosen) => pushQuery({ state: chosen })} />}
    >
      {(matches) => (
        <>
          <Search text={search} isFiltered={Boolean(part || state)} matches={matches} />
          <select
            aria-label="Colour by"
            value={classIndex === undefined ? '' : resourceClass}
            onChange={({ currentTarget }) => pushQuery({ class: currentTarget.value })}
          >
            <option value="">Fullest resource</option>
            {map.classes.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        </>
      )}
    </MapCanvas>
  );
}

/** Enter opens the host of that name, or the only match. Otherwise it goes to the next match, or with Shift back. */
function Search({ text, isFiltered, matches }: { text: string; isFiltered: boolean; matches: Matches }): JSX.Element {
  const { tiles, position, goTo } = matches;
  function onKeyDown({ key, shiftKey }: KeyboardEvent): void {
    if (key !== 'Enter' || !isFiltered) return;
    const meant = tiles.length === 1 ? tiles[0] : tiles.find(({ host }) => host.provider === text.trim());
    if (meant) openHost(meant);
    else goTo(tiles.at(shiftKey ? Math.max(position, 0) - 1 : (position + 1) % tiles.length));
  }
  const count = `${formatNumber(tiles.length)} ${tiles.length === 1 ? 'host matches' : 'hosts match'}`;
  return (
    <>
      <input
        type="search"
        aria-label="Find a host"
        placeholder="Find a host"
        value={text}
        onInput={({ currentTarget }) => replaceQuery({ search: currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      <output class="note matches">
        {isFiltered && `${count}${position < 0 ? '' : `; at number ${formatNumber(position + 1)}`}`}
      </output>
    </>
  );
}

interface LegendProps {
  readonly hosts: readonly MapHost[];
  readonly selected: HostState | undefined;
  readonly onSelect: (state: HostState | undefined) => void;
}

function Legend({ hosts, selected, onSelect }: LegendProps): JSX.Element {
  return (
    <div class="legend">
      <span class="scale">
        empty
        <span>
          {USAGE_COLOURS.map((colour) => (
            <i key={colour} style={{ background: `var(--${colour})` }} />
          ))}
        </span>
        full
      </span>
      {STATES_WITH_ICONS.map((state) => {
        const count = hosts.reduce((sum, host) => sum + Number(host.state === state), 0);
        const isSelected = state === selected;
        if (count === 0 && !isSelected) return null;
        const toggle = (): void => onSelect(isSelected ? undefined : state);
        const style = { background: `var(--state-${state})` };
        return (
          <button key={state} type="button" aria-pressed={isSelected} onClick={toggle}>
            <svg viewBox={`0 0 ${ICON_GRID} ${ICON_GRID}`} style={style} aria-hidden="true">
              <path d={STATE_ICONS[state]} />
            </svg>
            {formatNumber(count)} {humanize(state)}
          </button>
        );
      })}
    </div>
  );
}
