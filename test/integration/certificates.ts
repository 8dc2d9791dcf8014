import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { LOOPBACK } from '../../deploy/local/loopback.ts';
import { obtainProgram } from '../../deploy/local/programs.ts';

/** The paths of PEM files. */
export interface Certificate {
  readonly cert: string;
  readonly key: string;
  /** The key and the certificate in one file, as Kafka needs them. */
  readonly both: string;
}

/** Makes a certificate for loopback that is valid for a day. Without an issuer it is a certificate authority. */
export async function makeCertificate(directory: string, name: string, issuer?: Certificate): Promise<Certificate> {
  const [cert, key, both] = [
    join(directory, `${name}.crt`),
    join(directory, `${name}.key`),
    join(directory, `${name}.pem`),
  ];
  const request = ['req', '-x509', '-days', '1', '-subj', `/CN=${name}`, '-out', cert];
  const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', key];
  const signing = issuer ? ['-CA', issuer.cert, '-CAkey', issuer.key, '-addext', `subjectAltName=IP:${LOOPBACK}`] : [];
  await execa(await obtainProgram('openssl'), [...request, ...newKey, ...signing]);
  await writeFile(both, [await readFile(key), await readFile(cert)]);
  return { cert, key, both };
}
