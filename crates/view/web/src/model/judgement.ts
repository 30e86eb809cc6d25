// What a run broke or achieved, and under which conditions, in words.

import type { Json } from "./recording";
import type { Run } from "./run";
import { count, show } from "./values";

export const violations = ({ recording }: Run) =>
  recording.properties.filter(({ verdict }) => verdict === "violated");

/** The nodes that its violations name, as in "node 7" or "nodes 1, 2 and 3". */
export function nodesInViolation(run: Run): Set<number> {
  const sentences = violations(run).map(({ detail = "" }) => detail.split("\n", 1)[0]);
  const mentions = sentences.join(" ").match(/\bnode -?\d+|\bnodes -?\d+((, | and )-?\d+)*/gi);
  const ids = new Set(mentions?.join(" ").match(/-?\d+/g));
  return new Set([...run.ids.keys()].filter((node) => ids.has(run.ids[node])));
}

const FAULTS: Record<string, string> = {
  drop: "lost messages",
  duplicate: "duplicated messages",
  crash: "crashes",
  outage: "restarts",
};

const TIMINGS = { asynchronous: [], bounded: ["bounded delays"], rounds: ["rounds"] };

/** Such as "unordered links and lost messages". */
export function conditions(run: Run): string {
  const { recording, events, subjects } = run;
  const faults = new Set<string>();
  for (let index = 0; index < events.length; index++) {
    const fault = FAULTS[events.sort(index)];
    if (!fault) continue;
    // What is lost while either end is dead is part of that crash.
    const ends = events.isLoss(index) ? [subjects[index]?.from, events.nodes[index]] : [];
    if (!ends.some((node) => node !== undefined && run.standing(node, index).crashed))
      faults.add(fault);
  }
  for (const cut of recording.disconnections) faults.add("cut" in cut ? "a cut" : "a partition");
  if (faults.size === 0) faults.add(recording.has_faults ? "faults allowed" : "no faults");
  const links = recording.channels === "fifo" ? "FIFO links" : "unordered links";
  return new Intl.ListFormat("en").format([links, ...TIMINGS[recording.timing], ...faults]);
}

/** With enough digits for a light link to count beside heavy ones. */
const SUM = new Intl.NumberFormat("en", {
  maximumFractionDigits: 0,
  maximumSignificantDigits: 7,
  roundingPriority: "morePrecision",
});

/** What the problem reports of a complete run: sentences, then any other figures by name. */
export function outcome({ recording, ids }: Run): [sentences: string, figures: string[]] {
  const figure = (value: Json) => (typeof value === "number" ? count(value) : show(value));
  const node = (id: Json) => {
    const label = recording.network.labels?.[ids.indexOf(String(id))];
    return label && label !== String(id) ? `${id} (${label})` : String(id);
  };
  const known = Object.entries(recording.outcome).filter(([, value]) => value !== null);
  const { leader, root, tree_weight, trees, ...others } = Object.fromEntries(known);
  const sentences = [
    leader !== undefined && `${node(leader)} is the leader.`,
    trees !== undefined && `Each initiator has its tree: ${figure(trees)} in all.`,
    trees === undefined && root !== undefined && root !== leader && `${node(root)} is the root.`,
    tree_weight !== undefined && `The tree weighs ${SUM.format(Number(tree_weight))}.`,
  ];
  return [
    sentences.filter(Boolean).join(" "),
    Object.entries(others).map(([name, value]) => `${name.replaceAll("_", " ")} ${figure(value)}`),
  ];
}
