// Cuts and partitions: which links lose every message, and when.

import type { Disconnection, Severed } from "./recording";
import type { Run } from "./run";

/** A disconnection, in force for the event at `start`, and no longer for that at `end`. */
export type Cut = Severed & { start: number; end: number };

/** Whether a message `from` one node `to` another is lost. */
export function severs(links: Severed, from: number, to: number): boolean {
  if ("cut" in links) return links.cut[0] === from && links.cut[1] === to;
  return links.partition.some((group) => group.includes(from) !== group.includes(to));
}

/** Such as "1, 2 | 3, 4, 5". Nodes that a partition does not name are left out. */
export function spellCut(links: Severed, ids: string[]): string {
  if ("cut" in links) return `cut ${links.cut.map((node) => ids[node]).join("→")}`;
  const groups = links.partition.map((group) => group.map((node) => ids[node]).join(", "));
  const hasRest = links.partition.flat().length < ids.length;
  return `partition ${[...groups, ...(hasRest ? ["the rest"] : [])].join(" | ")}`;
}

/** `all` with their periods counted in events, whose `times` these are. One that never began is left out. */
export function inSteps(all: Disconnection[], times: number[]): Disconnection[] {
  const reaching = (limit: number) => times.findIndex((time) => time >= limit);
  return all.flatMap((it) => {
    const [start, end] = [reaching(it.start), reaching(it.end ?? Infinity)];
    return start < 0 || start === end ? [] : [{ ...it, start, end: end < 0 ? null : end }];
  });
}

export function cuts(run: Run): Cut[] {
  const { disconnections, events, skipped } = run.recording;
  if (disconnections.length === 0 && !run.isTimed) return inferred(run);
  const counted = run.isTimed ? inSteps(disconnections, events.time as number[]) : disconnections;
  const before = run.isTimed ? 0 : skipped;
  return counted
    .map((it) => ({ ...it, start: it.start - before, end: (it.end ?? Infinity) - before }))
    .filter(({ start, end }) => start <= run.events.length && end > 0);
}

/**
 * The trace of an asynchronous cluster has no times, and so no periods. There, two or more losses
 * in a row on a link between living nodes are taken for a cut.
 */
function inferred(run: Run): Cut[] {
  const found = new Set<Cut>();
  if (run.mishaps.length === 0) return [];
  const open = new Map<number, Cut>();
  for (const [index, message] of run.subjects.entries()) {
    if (message?.ends !== index) continue;
    const { from, to } = message;
    const link = from * run.ids.length + to;
    const cut = open.get(link);
    if (message.isDelivered || [from, to].some((node) => run.standing(node, index).crashed)) {
      open.delete(link);
    } else if (cut) found.add(Object.assign(cut, { end: index + 1 }));
    else open.set(link, { cut: [from, to], start: index, end: index + 1 });
  }
  return [...found];
}
