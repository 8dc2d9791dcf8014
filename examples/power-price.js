// A plugin that knows what power costs in each rack: berth simulate --plugin examples/power-price.js FILE
// It prefers cheap racks, and lets a caller set a ceiling with hints: {maxPowerPrice: 0.2}.

const PRICES_PER_KWH = new Map([
  ['a1', 0.31],
  ['a2', 0.12],
  ['b1', 0.18],
]);
const MAX_PRICE = Math.max(...PRICES_PER_KWH.values());

/** A rack that isn't listed gets the highest price. */
function priceAt(host) {
  return PRICES_PER_KWH.get(host.topology.get('rack')) ?? MAX_PRICE;
}

function ceilingOf({ definition }) {
  const ceiling = definition.hints?.maxPowerPrice ?? MAX_PRICE;
  if (typeof ceiling !== 'number') throw new Error('hints.maxPowerPrice must be a number');
  return ceiling;
}

export default {
  costs: [
    {
      name: 'powerPrice',
      // The cost doesn't depend on the request, so all requests can share its cached values.
      shape: () => null,
      steady: true,
      ofHost: (host) => priceAt(host) / MAX_PRICE,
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
