// The parts of a replica's state that Raft's paper and its many followers name alike.

import type { Json } from "./recording";
import { field } from "./values";

function whole(value: Json | undefined, name: string): number | undefined {
  const found = field(value, name);
  return typeof found === "number" && Number.isInteger(found) ? found : undefined;
}

/** Of a state, or of an entry of its log. */
export const termOf = (value: Json) => whole(value, "term");

/** How many entries of its log it knows to be committed. */
export const commitOf = (state: Json) => whole(state, "commit");

export function logOf(state: Json): Json[] | undefined {
  const log = field(state, "log");
  return Array.isArray(log) && termOf(state) !== undefined ? log : undefined;
}
