// Every replica's log side by side, as in the figures of the Raft paper.

import type { Scene } from "../draw/scene";
import { FILLS } from "../draw/theme";
import { commitOf, logOf, termOf } from "../model/replicas";
import { activity, leads } from "../model/standing";
import { clip, show } from "../model/values";

/** Only so many nodes are listed, each with the last so many indices. */
const MOST_NODES = 15;
const MOST_ENTRIES = 6;

export function Logs({ scene: { run }, cursor }: { scene: Scene; cursor: number }) {
  if (run.ids.length > MOST_NODES) return null;
  const standings = run.ids.map((_, node) => run.standing(node, cursor));
  const logs = standings.map(({ state }) => logOf(state));
  if (!logs.some(Boolean)) return null;
  const longest = Math.max(...logs.map((log) => log?.length ?? 0));
  const first = Math.max(0, longest - MOST_ENTRIES);
  const offsets = Array.from({ length: longest - first }, (_, rank) => first + rank);
  const termOfLeader = (node: number) =>
    leads(standings[node], run.ids[node]) ? (termOf(standings[node].state) ?? 0) : -1;
  const latest = Math.max(...run.ids.map((_, node) => termOfLeader(node)));
  const cell = (node: number, offset: number) => {
    const entry = logs[node]?.[offset];
    if (entry === undefined) return <td key={offset} />;
    const term = termOf(entry);
    const isCommitted = offset < (commitOf(standings[node].state) ?? 0);
    return (
      <td
        key={offset}
        class={isCommitted ? "entry committed" : "entry"}
        style={{ backgroundColor: FILLS[(term ?? 0) % FILLS.length] }}
        title={clip(show(entry), 200)}
      >
        {term ?? clip(show(entry), 3)}
      </td>
    );
  };
  return (
    <section aria-label="Logs">
      <h2>Logs</h2>
      <table class="logs">
        <tr class="muted">
          <th>node</th>
          <th>term</th>
          {offsets.map((offset) => (
            <th key={offset}>{offset + 1}</th>
          ))}
        </tr>
        {standings.map((standing, node) => (
          <tr key={node}>
            <th>
              {clip(run.ids[node], 6)}{" "}
              {standing.crashed && <span class="muted">{activity(standing)}</span>}
              {termOfLeader(node) >= 0 &&
                (termOfLeader(node) === latest ? (
                  <ins>leads</ins>
                ) : (
                  <span class="muted" title="It still takes itself for the leader">
                    stale
                  </span>
                ))}
            </th>
            <td>{termOf(standing.state)}</td>
            {offsets.map((offset) => cell(node, offset))}
          </tr>
        ))}
      </table>
      {longest > 0 && <p class="muted">An entry shows its term, and is framed once committed.</p>}
    </section>
  );
}
