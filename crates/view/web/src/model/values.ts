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

export function isRecord(value: Json | undefined): value is { [key: string]: Json } {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The name and contents of an enum's variant: `"Idle"`, or `{"Claim": 3}`. */
export function variant(value: Json | undefined): [string, Json | undefined] | undefined {
  if (typeof value === "string")
    return /^\p{L}[\p{L}\d_ -]{0,30}$/u.test(value) ? [value, undefined] : undefined;
  const entries = isRecord(value) ? Object.entries(value) : [];
  return entries.length === 1 && /^\p{Lu}/u.test(entries[0][0]) ? entries[0] : undefined;
}

/** The port of a node's link to itself. */
const OWN_PORT = 4294967294;

/** `value` much as Rust would print it. */
export function show(value: Json): string {
  if (value === null) return "none";
  if (value === OWN_PORT) return "own port";
  if (Array.isArray(value)) return `[${contents(value)}]`;
  if (!isRecord(value)) return String(value);
  const [name, inside] = variant(value) ?? [];
  return inside === undefined ? `{${contents(value)}}` : `${name}(${contents(inside)})`;
}

/** `value` without its outer brackets. */
export function contents(value: Json): string {
  if (Array.isArray(value)) return value.map(show).join(", ");
  if (!isRecord(value) || variant(value)) return show(value);
  return Object.entries(value)
    .map(([key, field]) => `${key}: ${show(field)}`)
    .join(", ");
}

/** The values in `value`, with the fields' names stripped, for where room is short. */
export function bare(value: Json): string {
  if (!isRecord(value) && !Array.isArray(value)) return show(value);
  const [name, inside] = variant(value) ?? [];
  if (inside !== undefined) return `${name}(${bare(inside)})`;
  const parts = Object.values(value);
  const part = (inner: Json) =>
    Array.isArray(inner) && parts.length > 1 ? `[${bare(inner)}]` : bare(inner);
  return parts.map(part).join(",");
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

const FIGURES = new Intl.NumberFormat("en", {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision",
});

/** `value` to two decimals, or to three digits if that says more. */
export const count = (value: number) =>
  value !== 0 && Math.abs(value) < 1e-5 ? String(+value.toPrecision(3)) : FIGURES.format(value);
