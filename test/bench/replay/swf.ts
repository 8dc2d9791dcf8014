// Reads a log in the Standard Workload Format, and the `.machines` file of the Alea simulator.
import { z } from 'zod';
import type { Amounts } from './model.ts';

const STANDARD_FIELDS = 18;
const MAX_NODES = 1e6;
const MAX_SHOWN_CHARACTERS = 40;

/** One line of a log. A value that the log doesn't know is negative. */
export interface SwfRecord {
  readonly id: string;
  readonly submit: number;
  readonly runTime: number;
  readonly processors: number;
  readonly limit: number;
  readonly memory: number;
  readonly status: number;
  readonly user: string;
  /** Whether the line has fields after the standard ones, as Alea's logs do. */
  readonly isExtended: boolean;
  /** From `NODES:ppn=CPUS`, in such a field. */
  readonly nodes: number | undefined;
}

export interface SwfLog {
  readonly records: readonly SwfRecord[];
  /** The fleet that the header describes, if it does. Its memory is unknown, which is 0. */
  readonly nodes: readonly Amounts[] | undefined;
}

interface Line {
  readonly place: string;
  readonly fields: readonly string[];
}

const decimal = z
  .string()
  .regex(/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i, 'a number')
  .transform(Number)
  .pipe(z.number('a number'));
const whole = decimal.pipe(z.int('a whole number'));
const positive = whole.pipe(z.number().min(1, 'at least 1'));
const nodeCount = positive.pipe(z.number().max(MAX_NODES, `at most ${MAX_NODES}`));

export function parseSwf(text: string, file: string): SwfLog {
  return { records: linesOf(text, file, STANDARD_FIELDS).map(recordOf), nodes: nodesInHeader(text, file) };
}

/** Each line has a number, a name, the nodes, the CPUs of a node, their speed, and optionally the KB of a node. */
export function parseMachines(text: string, file: string): Amounts[] {
  const nodes = linesOf(text, file, 5).flatMap((line) => {
    const kilobytes = line.fields.length > 5 ? field(line, 6, 'KB a node', decimal) : 0;
    const node = { cpus: field(line, 4, 'CPUs a node', positive), memoryMb: Math.max(0, Math.floor(kilobytes / 1024)) };
    return Array<Amounts>(field(line, 3, 'nodes', nodeCount)).fill(node);
  });
  if (nodes.length === 0) throw new Error(`${file} lists no machines`);
  return nodes;
}

function recordOf(line: Line): SwfRecord {
  const requested = field(line, 8, 'requested processors', whole);
  const extension = line.fields.slice(STANDARD_FIELDS);
  const nodes = extension.map((text) => /^([1-9]\d*):(?:[^+]*:)?ppn=[^+]*$/.exec(text)?.[1]).find(Boolean);
  return {
    id: line.fields[0],
    submit: field(line, 2, 'submit time', decimal),
    runTime: field(line, 4, 'run time', decimal),
    processors: requested > 0 ? requested : field(line, 5, 'allocated processors', whole),
    limit: field(line, 9, 'requested time', decimal),
    memory: field(line, 10, 'requested memory', decimal),
    status: field(line, 11, 'status', whole),
    user: line.fields[11],
    isExtended: extension.length > 0,
    nodes: nodes === undefined ? undefined : Number(nodes),
  };
}

/** `MaxProcs` alone is one pool of processors, and `MaxNodes` alone is nodes of one processor. */
function nodesInHeader(text: string, file: string): Amounts[] | undefined {
  const [maxNodes, maxProcs] = ['MaxNodes', 'MaxProcs'].map(
    (label) => Number(new RegExp(`^\\s*;\\s*${label}\\s*:[ \\t]*(\\d+)`, 'im').exec(text)?.[1]) || undefined,
  );
  const cpus = maxProcs ?? maxNodes;
  if (cpus === undefined) return undefined;
  const length = Math.min(maxNodes ?? 1, cpus);
  if (length > MAX_NODES) throw new Error(`${file}: MaxNodes must be at most ${MAX_NODES}`);
  return Array.from({ length }, (_, index) => ({ cpus: Math.ceil((cpus - index) / length), memoryMb: 0 }));
}

function linesOf(text: string, file: string, minFields: number): Line[] {
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    // `trim` also removes a byte order mark.
    const content = line.split(';', 1)[0].trim();
    if (content === '') return [];
    const [place, fields] = [`${file}, line ${index + 1}`, content.split(/\s+/)];
    if (fields.length < minFields)
      throw new Error(`${place}: expected ${minFields} fields with spaces between them, but found ${fields.length}`);
    return [{ place, fields }];
  });
}

/** Fields are numbered from 1, as in the format's definition. */
function field({ place, fields }: Line, position: number, name: string, schema: z.ZodType<number, string>): number {
  const text = fields[position - 1];
  const { data, error } = schema.safeParse(text);
  if (!error) return data;
  const shown = JSON.stringify(text.slice(0, MAX_SHOWN_CHARACTERS));
  throw new Error(`${place}: field ${position} (${name}) must be ${error.issues[0].message}, but is ${shown}`);
}
