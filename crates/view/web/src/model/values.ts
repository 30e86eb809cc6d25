// Reading states and messages, which arrive as serde's JSON of types that the page does not know.

import type { Json } from "./recording";

/** `compute`, called once for each argument. Equal states of a run are one object. */
export function remembered<A, R extends NonNullable<unknown> | null>(compute: (argument: A) => R) {
  const known = new Map<A, R>();
  return (argument: A): R => {
    let result = known.get(argument);
    if (result === undefined) {
      result = compute(argument);
      known.set(argument, result);
    }
    return result;
  };
}

function isRecord(value: Json | undefined): value is { [key: string]: Json } {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The name and contents of an enum's variant: `"Idle"`, or `{"Claim": 3}`. */
export function variant(value: Json | undefined): [string, Json | undefined] | undefined {
  if (typeof value === "string")
    return /^\p{L}[\p{L}\d_ -]{0,30}$/u.test(value) ? [value, undefined] : undefined;
  const entries = isRecord(value) ? Object.entries(value) : [];
  return entries.length === 1 && /^\p{Lu}/u.test(entries[0][0]) ? entries[0] : undefined;
}

/** `value` much as Rust would print it. */
export function show(value: Json): string {
  if (value === null) return "none";
  if (Array.isArray(value)) return `[${contents(value)}]`;
  if (!isRecord(value)) return String(value);
  const [name, inside] = variant(value) ?? [];
  return inside === undefined ? `{${contents(value)}}` : `${name}(${contents(inside)})`;
}

function contents(value: Json): string {
  if (Array.isArray(value)) return value.map(show).join(", ");
  if (!isRecord(value) || variant(value)) return show(value);
  return Object.entries(value)
    .map(([key, field]) => `${key}: ${show(field)}`)
    .join(", ");
}

/** The values in `value`, with the fields' names stripped, for where room is short. */
function bare(value: Json): string {
  if (!isRecord(value) && !Array.isArray(value)) return show(value);
  const [name, inside] = variant(value) ?? [];
  return inside === undefined
    ? Object.values(value).map(bare).join(",")
    : `${name}(${bare(inside)})`;
}

/** `body` out of the variants that only say which layer a message of this kind belongs to. */
function unwrapped(kind: string, body: Json): Json {
  let inner: Json | undefined = body;
  while (inner !== undefined && variant(inner)?.[0] !== kind) inner = variant(inner)?.[1];
  return inner ?? body;
}

/** A message in full. */
export function spell({ kind, body }: { kind: string; body: Json }): string {
  if (body === null) return kind;
  const text = show(unwrapped(kind, body));
  return text.includes(kind) && !Array.isArray(body) ? text : `${kind}(${contents(body)})`;
}

/** A message in a few letters. */
export function abridge({ kind, body }: { kind: string; body: Json }): string {
  const text = body === null ? kind : bare(unwrapped(kind, body));
  const named = text.includes(kind) ? text : `${kind}(${text})`;
  return named.length <= 18 ? named : clip(kind, 18);
}

/** An algorithm's name, without the folders if it is a file's. */
export const shortName = (algorithm: string) => algorithm.replace(/^.*\/(?=[\w. -]+$)/, "");

export function clip(text: string, length: number): string {
  return text.length > length ? `${[...text].slice(0, length - 1).join("")}…` : text;
}

/** A state as rows of a table: each leaf under its path, and each variant under its own. */
export function flatten(value: Json, path = "", rows = new Map<string, Json>()): Map<string, Json> {
  const [name, inside] = variant(value) ?? [];
  if (name !== undefined && isRecord(inside) && !variant(inside)) {
    rows.set(path, name);
    return flatten(inside, path, rows);
  }
  if (name !== undefined || !isRecord(value) || Object.keys(value).length === 0) {
    return rows.has(path) ? rows : rows.set(path, value);
  }
  for (const [key, field] of Object.entries(value)) {
    flatten(field, path ? `${path}.${key}` : key, rows);
  }
  return rows;
}

/** The first field called `name` in `value`, at any depth outside lists. */
export function field(value: Json | undefined, name: string): Json | undefined {
  if (!isRecord(value)) return undefined;
  if (Object.hasOwn(value, name)) return value[name];
  for (const inner of Object.values(value)) {
    const found = field(inner, name);
    if (found !== undefined) return found;
  }
  return undefined;
}

export const count = new Intl.NumberFormat("en", { maximumFractionDigits: 2 }).format;
