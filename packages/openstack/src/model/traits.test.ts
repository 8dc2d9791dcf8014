import { reportSchemas } from '@berth/api';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { capabilityOf } from './traits.ts';

it.each([
  ['HW_CPU_X86_AVX2', 'hw:cpu:x86:avx2'],
  ['CUSTOM_GOLD', 'custom:gold'],
  ['CUSTOM__A__B_', 'custom:_a:_b_'],
])('turns %s into %s', (trait, capability) => {
  expect(capabilityOf(trait)).toBe(capability);
});

it('maps every custom trait to a valid capability, reversibly', () => {
  const { capabilities } = reportSchemas['provider.capabilities'].shape;
  fc.assert(
    fc.property(fc.stringMatching(/^CUSTOM_[AB1_]{1,248}$/), (trait) => {
      const [capability] = capabilities.parse([capabilityOf(trait)]);
      expect(capability).toMatch(/^custom:/);
      expect(capability?.replaceAll(':', '_').toUpperCase()).toBe(trait);
    }),
  );
});
