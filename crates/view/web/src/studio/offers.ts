// The server's list of what is possible, sorted by the part that each move plays.

import { severs } from "../model/cuts";
import type { Event } from "../model/recording";
import { type Run, subjectOf } from "../model/run";
import type { Position } from "./api";

export interface Offers {
  /** What may happen with no further fault. Play picks among these. */
  usual: Event[];
  /** Suspicions that a detector need not have. */
  mistakes: Event[];
  faults: Event[];
}

const FAULTS = ["drop", "duplicate", "crash", "outage"];

/** A message across a cut or a partition is lost when it would arrive. */
export function offers(run: Run, { enabled }: Position): Offers {
  const cuts = run.cutsAt(run.events.length);
  const sorted: Offers = { usual: [], mistakes: [], faults: [] };
  for (const { event, due } of enabled) {
    const message = run.byNumber.get(subjectOf(event) ?? -1);
    if (message && cuts.some((cut) => severs(cut, message.from, message.to))) {
      if (event.event === "drop") sorted.usual.push(event);
    } else if (FAULTS.includes(event.event)) sorted.faults.push(event);
    else if (event.event === "suspect" && !due) sorted.mistakes.push(event);
    else sorted.usual.push(event);
  }
  return sorted;
}
