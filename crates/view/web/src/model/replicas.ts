// The parts of a replica's state that Raft's paper and its many followers name alike.

import type { Json } from "./recording";
import type { Run } from "./run";
import type { Standing } from "./standing";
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

/** Comparing the logs at each step of a longer run would slow its opening. */
const LONGEST_TOLD = 5000;

/** The steps at which a node comes to lead, changes its log, commits, crashes or restarts. */
export function milestones(run: Run): { event: number; text: string }[] {
  if (run.events.length > LONGEST_TOLD) return [];
  return run.standings.flatMap((after, event) => {
    const node = run.events.nodes[event];
    const changes = changesOf(run.standing(node, event), after).join(" and ");
    return changes ? [{ event, text: `node ${run.ids[node]} ${changes}` }] : [];
  });
}

function changesOf(before: Standing, after: Standing): string[] {
  const [old = [], log] = [logOf(before.state), logOf(after.state)];
  if (!log) return [];
  if (before.crashed !== after.crashed) return [after.crashed ? "crashes" : "restarts"];
  const differs = (entry: Json, at: number) => JSON.stringify(entry) !== JSON.stringify(old[at]);
  const first = before.state === after.state ? -1 : log.findIndex(differs);
  const indices = first + 1 < log.length ? `${first + 1} to ${log.length}` : log.length;
  const verb = first < old.length ? "overwrites" : after.leadsTerm ? "appends" : "copies";
  const term = termOf(log[log.length - 1]);
  const commit = commitOf(after.state) ?? 0;
  return [
    after.leadsTerm && !before.leadsTerm && `leads term ${termOf(after.state)}`,
    first >= 0 && `${verb} index ${indices}${term === undefined ? "" : ` (term\u00a0${term})`}`,
    commit > (commitOf(before.state) ?? 0) && `commits index ${commit}`,
  ].filter((change) => typeof change === "string");
}
