// What stands out about a node, read from what it asks and indicates.

import type { Event, Json, Opening } from "./recording";
import { field, variant } from "./values";

/** A node's place in a tree, and in those that it joined before. */
export interface Joined {
  /** The id of the root, where a run builds several trees. */
  root?: string;
  /** The port to its parent; null at the root. */
  parent: number | null;
  earlier?: Joined;
}

export interface Standing {
  state: Json;
  awake: boolean;
  halted: boolean;
  crashed: boolean;
  /** Where it is with respect to the critical section. */
  section: "outside" | "waiting" | "inside";
  /** The id of the leader that it has named. */
  leader?: string;
  joined?: Joined;
  hasToken: boolean;
}

export function initial({ state, awake, halted, crashed, said }: Opening): Standing {
  const standing = copy({ state, awake, halted, crashed, section: "outside", hasToken: false });
  for (const word of said) hear(standing, word);
  return standing;
}

/** Written out, since a spread is slow and gives objects of many shapes. */
function copy({
  state,
  awake,
  halted,
  crashed,
  section,
  leader,
  joined,
  hasToken,
}: Standing): Standing {
  return { state, awake, halted, crashed, section, leader, joined, hasToken };
}

/** The standing after `event`. Tokens are left to the caller, who knows the messages. */
export function after(before: Standing, event: Event): Standing {
  const standing = copy(before);
  standing.crashed = event.event === "crash" || event.event === "outage";
  if (standing.crashed) return standing;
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

/** What any node is doing, whatever its algorithm. */
export function activity(standing: Standing): string {
  if (standing.crashed) return "crashed";
  if (standing.section === "inside") return "in critical section";
  if (standing.section === "waiting") return "waiting";
  if (standing.halted) return "halted";
  return standing.awake ? "awake" : "asleep";
}
