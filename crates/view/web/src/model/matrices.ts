// Matrices, which a trace may hold as one flat list of n² numbers.

import type { Json, Recording, Sent } from "./recording";
import { isRecord } from "./values";

const isNumbers = (value: Json): value is number[] =>
  Array.isArray(value) && value.every((item) => typeof item === "number");

/** Whether `value` is two or more rows of numbers, as many as each row is long. */
export const isMatrix = (value: Json | undefined): value is number[][] =>
  Array.isArray(value) &&
  value.length > 1 &&
  value.every((row) => isNumbers(row) && row.length === value.length);

/** Cuts flat matrices into rows, if every node opens with one. Any other list may be that long by chance. */
export function cutIntoRows({ opening, events }: Recording) {
  const side = opening.nodes.length;
  const isFlat = (value: Json): value is number[] =>
    isNumbers(value) && value.length === side * side;
  const holdsOne = (value: Json): boolean =>
    isFlat(value) || (isRecord(value) && Object.values(value).some(holdsOne));
  const cut = (value: Json): Json => {
    if (isFlat(value))
      return Array.from({ length: side }, (_, row) => value.slice(row * side, (row + 1) * side));
    if (Array.isArray(value)) return value.map(cut);
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, cut(inner)]));
  };
  if (side < 2 || !opening.nodes.every(({ state }) => holdsOne(state))) return;
  for (const node of opening.nodes) node.state = cut(node.state);
  for (const [, sent] of opening.in_transit) sent.body = cut(sent.body) as Sent["body"];
  events.values = (events.values as Json[]).map(cut);
}
