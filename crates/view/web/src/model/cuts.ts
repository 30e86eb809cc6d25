// A trace records a cut or a partition only as its losses, so the page shows what those prove.

import type { Run } from "./run";

/** A stretch of events in which a link between living nodes lost every message, one way. */
export interface Cut {
  from: number;
  to: number;
  /** Its first and its last loss. */
  first: number;
  last: number;
}

/** Those of two losses or more. */
export function cuts(run: Run): Cut[] {
  const found: Cut[] = [];
  if (run.mishaps.length === 0) return found;
  const open = new Map<number, Cut>();
  for (const [index, message] of run.subjects.entries()) {
    if (message?.ends !== index) continue;
    const { from, to } = message;
    const link = from * run.ids.length + to;
    const cut = open.get(link);
    if (message.isDelivered || [from, to].some((node) => run.standing(node, index).crashed)) {
      open.delete(link);
    } else if (cut) {
      if (cut.last === cut.first) found.push(cut);
      cut.last = index;
    } else open.set(link, { from, to, first: index, last: index });
  }
  return found;
}
