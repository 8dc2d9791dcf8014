import type { HostState, MapDocument, MapHost } from '@berth/api';
import type { JSX } from 'preact';
import { useCallback, useState } from 'preact/hooks';
import { formatNumber, humanize } from '../components/format.ts';
import { ICON_GRID, STATE_ICONS, STATES_WITH_ICONS, USAGE_COLOURS } from './colours-and-icons.ts';
import { MapCanvas } from './map-canvas.tsx';

export function FleetMap({ map }: { map: MapDocument }): JSX.Element {
  const [resourceClass, setResourceClass] = useState('');
  const [search, setSearch] = useState('');
  const [state, setState] = useState<HostState>();
  const isHighlighted = useCallback(
    (host: MapHost) => (!state || host.state === state) && (!search || host.provider.toLowerCase().includes(search)),
    [search, state],
  );
  const classIndex = map.classes.includes(resourceClass) ? map.classes.indexOf(resourceClass) : undefined;
  return (
    <MapCanvas
      map={map}
      classIndex={classIndex}
      isHighlighted={isHighlighted}
      legend={<Legend hosts={map.hosts} selected={state} onSelect={setState} />}
    >
      <input
        type="search"
        aria-label="Find a host"
        placeholder="Find a host"
        onInput={({ currentTarget }) => setSearch(currentTarget.value.toLowerCase())}
      />
      <select aria-label="Colour by" onChange={({ currentTarget }) => setResourceClass(currentTarget.value)}>
        <option value="">Fullest resource</option>
        {map.classes.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </MapCanvas>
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
