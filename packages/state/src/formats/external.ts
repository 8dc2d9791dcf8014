// What `external.apply` records besides providers and workloads. This is stored data.
import type { Declaration } from '@berth/api';

/** How another scheduler knows a provider. Each of its claims rewrites this, so it has a small record of its own. */
export interface IdentityEntity {
  readonly type: 'identity';
  readonly provider: string;
  readonly uuid: string;
  /** It rises when that scheduler says so, and when Berth's own messages change the provider. */
  readonly generation: number;
}

/** A resource class or a capability that exists even while no provider has it. */
export interface DeclarationEntity extends Readonly<Declaration> {
  readonly type: 'declaration';
}
