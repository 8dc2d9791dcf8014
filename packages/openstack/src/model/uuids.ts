/** OpenStack takes a UUID in either case, with or without hyphens, braces and `urn:uuid:`. */
export function canonicalUuid(text: string): string | undefined {
  const digits = text.replace(/^urn:uuid:|^\{|\}$|-/g, '').toLowerCase();
  return /^[\da-f]{32}$/.test(digits) ? digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : undefined;
}

export function isUuid(text: string): boolean {
  return canonicalUuid(text) !== undefined;
}
