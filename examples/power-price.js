// A plugin that knows what power costs in each rack: berth simulate --plugin examples/power-price.js FILE
// It prefers cheap racks, and lets a caller set a ceiling with hints: {maxPowerPrice: 0.2}.

const PRICES_PER_KWH = new Map([
  ['a1', 0.31],
  ['a2', 0.12],
  ['b1', 0.18],
]);
const DEAREST = Math.max(...PRICES_PER_KWH.values());

/** A rack that isn't listed counts as the dearest. */
function priceAt(host) {
  return PRICES_PER_KWH.get(host.topology.get('rack')) ?? DEAREST;
}

function ceilingOf({ definition }) {
  const ceiling = definition.hints?.maxPowerPrice ?? DEAREST;
  if (typeof ceiling !== 'number') throw new Error('hints.maxPowerPrice must be a number');
  return ceiling;
}

export default {
  costs: [
    {
      name: 'powerPrice',
      // It reads nothing of the request, so all requests may share its answers.
      shape: () => null,
      steady: true,
      ofHost: (host) => priceAt(host) / DEAREST,
    },
  ],
  constraints: [
    {
      name: 'powerCeiling',
      shape: ceilingOf,
      steady: true,
      admits: (host, needs) => priceAt(host) <= ceilingOf(needs),
      words: (needs) => `has power at ${ceilingOf(needs)} a kWh or less`,
    },
  ],
};
