// The rights in docs/security.md are read from that page, so what is tested is what an operator copies.
import { readFileSync } from 'node:fs';
import kafkajs, { type AclEntry } from 'kafkajs';

const PAGE = readFileSync(new URL('../../docs/security.md', import.meta.url), 'utf8');
const ACL_ROW = /^\| `([\w-]+)` \| ([\w, ]+) \| (Topic|Group|TransactionalId) \| (.+) \|$/gm;

export function documentedAcls(): AclEntry[] {
  return [...PAGE.matchAll(ACL_ROW)].flatMap(([, principal, operations = '', resource = '', names = '']) =>
    operations.split(', ').flatMap((operation) =>
      names
        .replaceAll('`', '')
        .split(', ')
        .map((name) => ({
          principal: `User:${principal}`,
          host: '*',
          permissionType: kafkajs.AclPermissionTypes.ALLOW,
          operation: constantOf(kafkajs.AclOperationTypes, operation),
          resourceType: constantOf(kafkajs.AclResourceTypes, resource),
          resourceName: name.replace(/\*$/, ''),
          resourcePatternType: kafkajs.ResourcePatternTypes[name.endsWith('*') ? 'PREFIXED' : 'LITERAL'],
        })),
    ),
  );
}

/** The lines of a Redis ACL file. */
export function documentedRedisUsers(password: string): string[] {
  return (PAGE.match(/^user .*$/gm) ?? []).map((line) => line.replace('PASSWORD', password));
}

function constantOf(constants: object, word: string): number {
  return (constants as Record<string, number>)[word.replace(/\B[A-Z]/g, '_$&').toUpperCase()] as number;
}
