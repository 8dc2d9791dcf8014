import type { HostState, MapDocument, MapHost } from '@berth/contracts';
import type { JSX } from 'preact';
import { useCallback, useState } from 'preact/hooks';
import { formatNumber, inWords } from '../format.ts';
import { MapCanvas } from './map-canvas.tsx';
import { MARK_GRID, MARKED_STATES, MARKS, USE_COLOURS } from './marks.ts';

export function FleetMap({ map }: { map: MapDocument }): JSX.Element {
  const [resourceClass, setResourceClass] = useState('');
  const [search, setSearch] = useState('');
  const [state, setState] = useState<HostState>();
  const isSought = useCallback(
    (host: MapHost) =>
      (!state || host.state === state) && (!search || host.provider.toLowerCase().includes(search)),
    [search, state],
  );
  const classIndex = map.classes.includes(resourceClass) ? map.classes.indexOf(resourceClass) : undefined;
  return (
    <MapCanvas
      map={map}
      classIndex={classIndex}
      isSought={isSought}
      legend={<Legend hosts={map.hosts} chosen={state} onChoice={setState} />}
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
  readonly chosen: HostState | undefined;
  readonly onChoice: (state: HostState | undefined) => void;
}

function Legend({ hosts, chosen, onChoice }: LegendProps): JSX.Element {
  return (
    <div class="legend">
      <span class="scale">
        empty
        <span>
          {USE_COLOURS.map((colour) => (
            <i key={colour} style={{ background: `var(--${colour})` }} />
          ))}
        </span>
        full
      </span>
      {MARKED_STATES.map((state) => {
        const count = hosts.reduce((sum, host) => sum + Number(host.state === state), 0);
        return (
          (count > 0 || state === chosen) && (
            <button
              key={state}
              type="button"
              aria-pressed={state === chosen}
              onClick={() => onChoice(state === chosen ? undefined : state)}
            >
              <svg
                viewBox={`0 0 ${MARK_GRID} ${MARK_GRID}`}
                style={{ background: `var(--state-${state})` }}
                aria-hidden="true"
              >
                <path d={MARKS[state]} />
              </svg>
              {formatNumber(count)} {inWords(state)}
            </button>
          )
        );
      })}
    </div>
  );
}
