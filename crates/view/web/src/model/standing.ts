// What stands out about a node, read from what it asks and indicates.

import type { Event, Json, Opening } from "./recording";
import { field, show, variant } from "./values";

/** A node's place in a tree, and in those that it joined before. */
export interface Joined {
  /** The id of the root, where a run builds several trees. */
  root?: string;
  /** The port to its parent; null at the root. */
  parent: number | null;
  earlier?: Joined;
}

export interface Standing extends Omit<Opening, "said"> {
  /** Where it is with respect to the critical section. */
  section: "outside" | "waiting" | "inside";
  /** The id of the leader that it has named. */
  leader?: string;
  /** Whether it leads a term of a replicated log. */
  leadsTerm?: boolean;
  decision?: Json;
  joined?: Joined;
  hasToken: boolean;
}

export function initial(opening: Opening): Standing {
  const standing = copy({ ...opening, section: "outside", hasToken: false });
  for (const word of opening.said) hear(standing, word);
  if (standing.crashed) standing.section = "outside";
  return standing;
}

/** Written out, since a spread is slow and gives objects of many shapes. */
function copy(from: Standing): Standing {
  return {
    state: from.state,
    awake: from.awake,
    halted: from.halted,
    crashed: from.crashed,
    down: from.down,
    suspected: from.suspected,
    outputs: from.outputs,
    section: from.section,
    leader: from.leader,
    leadsTerm: from.leadsTerm,
    decision: from.decision,
    joined: from.joined,
    hasToken: from.hasToken,
  };
}

/** The standing after `event`. Tokens are left to the caller, who knows the messages. */
export function after(before: Standing, event: Event): Standing {
  const { state, awake, halted, crashed, down, suspected, outputs } = before;
  // A restarted node is a fresh one, which has said nothing yet.
  const standing =
    event.event === "restart"
      ? initial({ state, awake, halted, crashed, down, suspected, outputs, said: [] })
      : copy(before);
  standing.down = event.event === "outage";
  standing.crashed = standing.down || event.event === "crash";
  if (standing.crashed) return copy({ ...standing, section: "outside", suspected: [] });
  if (event.event === "suspect") standing.suspected = [...before.suspected, event.port];
  if (event.event === "restore")
    standing.suspected = before.suspected.filter((port) => port !== event.port);
  if (event.outputs) standing.outputs = { ...before.outputs, ...Object.fromEntries(event.outputs) };
  if (event.state !== undefined) standing.state = event.state;
  standing.halted = event.halted ?? false;
  standing.awake = true;
  if (event.event === "request") hear(standing, event.request);
  if (event.indications) for (const word of event.indications) hear(standing, word);
  return standing;
}

function hear(standing: Standing, word: Json) {
  const [name, inside] = variant(word) ?? [];
  if (name === "Elected") standing.leader = String(inside);
  if (name === "Lead" || name === "Follow") standing.leadsTerm = name === "Lead";
  if (name === "Decide") standing.decision = inside;
  if (name === "Acquire") standing.section = "waiting";
  if (name === "Enter") standing.section = "inside";
  if (name === "Release") standing.section = "outside";
  const parent = field(word, "parent");
  if (parent !== null && typeof parent !== "number") return;
  const root = field(word, "root")?.toString();
  standing.joined = { root, parent, earlier: root === undefined ? undefined : standing.joined };
}

/** The port to its parent in the tree of `root`, once it has joined that; null at the root. */
export function parentIn({ joined }: Standing, root?: string): number | null | undefined {
  while (joined && joined.root !== root) joined = joined.earlier;
  return joined?.parent;
}

/** Whether the node with this `id` is alive, and takes itself for the leader. */
export const leads = ({ crashed, leader, leadsTerm }: Standing, id: string) =>
  !crashed && (leadsTerm || leader === id);

/** What it has decided, and its latest outputs, each as a few words. */
export function results({ decision, outputs }: Standing): string[] {
  const named = Object.entries(outputs).map(spellOutput);
  return decision === undefined ? named : [`decides ${show(decision)}`, ...named];
}

export const spellOutput = ([name, value]: [string, Json]) =>
  value === null ? name : `${name} ${show(value)}`;

/** What any node is doing, whatever its algorithm. */
export function activity(standing: Standing): string {
  if (standing.crashed) return standing.down ? "down" : "crashed";
  if (standing.section === "inside") return "in critical section";
  if (standing.section === "waiting") return "waiting";
  if (standing.halted) return "halted";
  return standing.awake ? "awake" : "asleep";
}
