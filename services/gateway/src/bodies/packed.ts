import { deserialize, serialize } from 'node:v8';

/** A value in serialized form. A thread that receives it can choose when to spend the time to rebuild the value. */
export type Packed<Value> = Uint8Array & { readonly packed?: Value };

export function pack<Value>(value: Value): Packed<Value> {
  return serialize(value);
}

export function unpack<Value>(packed: Packed<Value>): Value {
  return deserialize(packed);
}
