import { describe, expect, test } from 'vitest';
import { decodeMessage, parseMessage, topicOf } from './parse.ts';

const BOOT = { type: 'boot', workload: 'web', resources: { VCPU: 1 } };
const INVENTORY = { type: 'provider.inventory', provider: 'h1' };

function decode(message: object) {
  return decodeMessage(topicOf(message), Buffer.from(JSON.stringify(message)));
}

function reasonFor(message: object) {
  const parsed = decode(message);
  return parsed.ok ? undefined : parsed.reason;
}

function several<Item>(length: number, make: (index: number) => Item): Item[] {
  return Array.from({ length }, (_, index) => make(index));
}

function chain(levels: number): object {
  return { provider: `level${levels}`, children: levels > 1 ? [chain(levels - 1)] : [] };
}

function padded(bytes: number): Buffer {
  return Buffer.from(JSON.stringify({ ...BOOT, id: 'r1' }).padEnd(bytes));
}

describe('limits', () => {
  test.for([
    ['count', 1000, (count: number) => ({ ...BOOT, count })],
    ['parts', 64, (size: number) => ({ ...BOOT, parts: several(size, () => ({})) })],
    [
      'bytes of spec and hints',
      65_536,
      (size: number) => ({ ...BOOT, spec: 'ß'.repeat(9), hints: 'x'.repeat(size - 22) }),
    ],
    [
      'providers in a tree',
      256,
      (size: number) => ({
        ...INVENTORY,
        children: several(size - 1, (index) => ({ provider: `c${index}` })),
      }),
    ],
    ['levels in a tree', 4, (size: number) => ({ ...INVENTORY, ...chain(size) })],
    [
      'levels of nesting',
      100,
      (size: number) => ({ ...BOOT, spec: JSON.parse('['.repeat(size - 1) + ']'.repeat(size - 1)) }),
    ],
  ] as const)('%s may reach %i, and one more is too large', ([, limit, make]) => {
    expect([reasonFor(make(limit)), reasonFor(make(limit + 1))?.code]).toEqual([undefined, 'too-large']);
  });

  test('a message past 1 MB is too large, and keeps its id for the answer', () => {
    expect(decodeMessage('requests', padded(2 ** 20)).ok).toBe(true);
    expect(decodeMessage('requests', padded(2 ** 20 + 1))).toMatchObject({
      reason: { code: 'too-large' },
      label: { id: 'r1', workload: 'web' },
    });
  });

  test('nesting that would overflow the stack is too large', () => {
    const text = `{"type":"boot","spec":${'['.repeat(100_000)}${']'.repeat(100_000)}}`;
    expect(decodeMessage('requests', Buffer.from(text))).toMatchObject({ reason: { code: 'too-large' } });
  });
});

describe('unknown fields', () => {
  test.for([
    [{ type: 'boot', workload: 'web', resourses: { VCPU: 1 } }, 'resourses', 'resources'],
    [{ ...BOOT, parts: [{}, { capabilities: { requires: [] } }] }, 'parts[1].capabilities.requires', 'require'],
    [{ ...INVENTORY, inventory: { VCPU: { totl: 4 } } }, 'inventory.VCPU.totl', 'total'],
    [{ ...INVENTORY, children: [{ provider: 'c', inventry: {} }] }, 'children[0].inventry', 'inventory'],
  ] as const)('the reason gives the path and the nearest known name (%#)', ([message, path, nearest]) => {
    expect(reasonFor(message)).toEqual({
      code: 'invalid',
      message: `${path}: unknown field (did you mean ${nearest}?)`,
    });
  });

  test('__proto__ is as unknown as any other field', () => {
    expect(reasonFor({ ...BOOT, ['__proto__']: { count: 2 } })?.message).toMatch(/^__proto__: unknown field/);
  });

  test('an unknown type gets the nearest known one', () => {
    expect(reasonFor({ type: 'relase' })?.message).toBe('type: "relase" is unknown (did you mean release?)');
  });

  test('a message on the wrong topic is refused with the name of the right one', () => {
    expect(parseMessage('commands', BOOT)).toMatchObject({
      reason: { message: 'type: boot belongs on requests, not on commands' },
    });
  });
});

describe('names', () => {
  test.for(['__proto__', 'a/b', 'größe', ' ', 'x'.repeat(255), '😀'.repeat(255)])(
    'any text is a name (%#)',
    (workload) => {
      expect(decode({ ...BOOT, workload })).toMatchObject({ message: { workload } });
    },
  );

  test.for(['', 'x'.repeat(256), 'a\n', '\u007f', '\ud800', 7, null])(
    'an empty, overlong or non-text value, or one with a control character, is not a name (%#)',
    (workload) => {
      expect(reasonFor({ ...BOOT, workload })?.message).toMatch(/^workload: /);
    },
  );

  test('a key named __proto__ is kept as data', () => {
    const text = '{"__proto__":"a"}';
    const parsed = decode({ ...BOOT, topology: JSON.parse(text), spec: JSON.parse(text) });
    expect(JSON.stringify(parsed)).toContain(`"topology":${text}`);
    expect(JSON.stringify(parsed)).toContain(`"spec":${text}`);
  });

  test('classes are upper-cased and capabilities lower-cased', () => {
    expect(decode({ ...INVENTORY, inventory: { vCpu: 4 }, capabilities: ['HW:CPU:Avx2'] })).toMatchObject({
      message: { inventory: { VCPU: { total: 4 } }, capabilities: ['hw:cpu:avx2'] },
    });
  });

  test('a class given twice in different case is invalid', () => {
    expect(reasonFor({ ...BOOT, resources: { VCPU: 1, vcpu: 2 } })?.message).toBe(
      'resources.vcpu: is given twice, also as VCPU',
    );
  });

  test('a namespace pattern may be requested, but not reported', () => {
    expect(reasonFor({ ...BOOT, capabilities: { require: ['hw:cpu:*'] } })).toBeUndefined();
    expect(reasonFor({ ...INVENTORY, capabilities: ['hw:cpu:*'] })?.code).toBe('invalid');
  });
});

describe('amounts', () => {
  test('a zero is dropped, and the largest safe integer is kept', () => {
    const parsed = decode({ ...BOOT, resources: { VCPU: 2 ** 53 - 1, DISK_GB: 0 } });
    expect(parsed).toHaveProperty('message.resources', { VCPU: 2 ** 53 - 1 });
  });

  test('a boot of nothing but zeros asks for nothing', () => {
    const reason = reasonFor({ ...BOOT, resources: { VCPU: 0 }, parts: [{ resources: { GPU: 0 } }] });
    expect(reason?.message).toMatch(/must ask for something/);
  });

  test.for([-1, 1.5, 2 ** 53, '2', null])('%j is not an amount', (amount) => {
    expect(reasonFor({ ...BOOT, resources: { VCPU: amount } })).toEqual({
      code: 'invalid',
      message: expect.stringMatching(/^resources\.VCPU: must be a whole number/),
    });
  });
});

describe('bad records', () => {
  test.for([
    [{ ...INVENTORY, baremetal: 'gold', inventory: { VCPU: 1 } }, /indivisible/],
    [{ ...INVENTORY, children: [{ provider: 'h1' }] }, /names h1 twice/],
    [{ ...INVENTORY, inventory: { VCPU: { total: 1, reserved: 2 } } }, /reserved is more than total/],
    [{ ...BOOT, parts: [{ name: 'gpu' }], sameSubtree: [['gpus']] }, /did you mean gpu\?/],
    [{ ...BOOT, groups: [{ name: 'g', policy: 'partition' }] }, /partition: NAME/],
    [{ ...BOOT, v: 2 }, /only version 1/],
  ] as const)('a message that contradicts itself says how (%#)', ([message, pattern]) => {
    expect(reasonFor(message)?.message).toMatch(pattern);
  });

  test.for([null, Buffer.from(''), Buffer.from('{'), Buffer.from('[]'), Buffer.from([0x22, 0xff, 0x22])])(
    'a record that is not one JSON object is invalid (%#)',
    (value) => {
      expect(decodeMessage('requests', value)).toMatchObject({ reason: { code: 'invalid' } });
    },
  );
});
