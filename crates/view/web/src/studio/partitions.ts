// The cuts and partitions of the user's run, whose periods count its moves.

import type { Disconnection } from "../model/recording";

/** What had begun by `cursor`, and had not healed by then, goes on. */
export const asOf = (all: Disconnection[], cursor: number) =>
  all
    .filter(({ start }) => start <= cursor)
    .map((it) => (it.end !== null && it.end > cursor ? { ...it, end: null } : it));

/** From `cursor` on, only these nodes are `apart` from the others. */
export function parted(all: Disconnection[], cursor: number, apart: number[]): Disconnection[] {
  const healed = all
    .filter(({ start }) => start < cursor)
    .map((it) => ({ ...it, end: it.end ?? cursor }));
  return apart.length > 0 ? [...healed, { partition: [apart], start: cursor, end: null }] : healed;
}
