import { createCipheriv, createDecipheriv, hash, randomBytes } from 'node:crypto';
import type { Principal } from '@berth/base/principal';
import type { LedgerEnd } from '../ledger/ledger-end.ts';

const ALGORITHM = 'aes-256-gcm';
const [NONCE_BYTES, TAG_BYTES] = [12, 16];

/** Turns a position in the cell into text for a caller, and back. `decode` returns undefined for any other text. */
export interface CursorCipher {
  encode(position: Buffer): string;
  decode(text: string): Buffer | undefined;
}

export type CipherSource = (principal: Principal) => Promise<CursorCipher>;

const UNENCRYPTED: CursorCipher = {
  encode: (position) => position.toString('base64url'),
  decode: (text) => Buffer.from(text, 'base64url'),
};

/**
 * A position counts the work of all tenants, so a tenant's token gets it encrypted. The key comes from the ledger's
 * random id, which every gateway can read and no tenant is shown. The length of a position is not hidden.
 */
export function cipherSource(ledgerEnd: LedgerEnd): CipherSource {
  return async ({ tenant }) => {
    if (tenant === undefined) return UNENCRYPTED;
    if (ledgerEnd.ledger === undefined) await ledgerEnd.readLastCommit(await ledgerEnd.offset());
    // A cell that has no ledger yet gets positions that only this call can read.
    return cipherWith(hash('sha256', `${ledgerEnd.ledger ?? randomBytes(32).toString('hex')} ${tenant}`, 'buffer'));
  };
}

function cipherWith(key: Buffer): CursorCipher {
  return {
    encode(position) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(ALGORITHM, key, nonce);
      return UNENCRYPTED.encode(Buffer.concat([nonce, cipher.update(position), cipher.final(), cipher.getAuthTag()]));
    },
    decode(text) {
      const bytes = Buffer.from(text, 'base64url');
      try {
        const decipher = createDecipheriv(ALGORITHM, key, bytes.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
        decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
        return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
      } catch {
        return undefined;
      }
    },
  };
}
