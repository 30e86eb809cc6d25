// The last event, and one node's state with what its last step changed.

import type { Causality } from "../model/causality";
import { isMatrix } from "../model/matrices";
import type { Json } from "../model/recording";
import type { Run } from "../model/run";
import { activity, results } from "../model/standing";
import { clip, count, flatten, show } from "../model/values";
import { describe, effects } from "../model/words";

/** Longer lists and texts are cut, since nobody reads them and they would slow each step. */
const MOST_ITEMS = 40;
const LONGEST_TEXT = 400;
const LONGEST_VECTOR = 100;
/** A state with more rows than this needs scrolling, so what has changed comes first. */
const ROWS_IN_VIEW = 10;
const LARGEST_MATRIX = 16;

interface StepProps {
  run: Run;
  cursor: number;
  causality: Causality;
  isLive: boolean;
}

/** Each id with its count. In a large network, zeros are left out. */
function vectorText(ids: string[], vector: Uint32Array): string {
  const entries = [];
  for (let node = 0; node < ids.length; node++) {
    if (vector[node] === 0 && ids.length > 12) continue;
    if (entries.length === LONGEST_VECTOR) return `${entries.join(" ")} …`;
    entries.push(`${ids[node]}:${vector[node]}`);
  }
  return entries.join(" ");
}

export function Step({ run, cursor, causality, isLive }: StepProps) {
  const event = cursor > 0 && run.events.get(cursor - 1);
  const { skipped } = run.recording;
  if (!event) {
    return (
      <section aria-label="Last step">
        <h2>Before step {count(skipped + 1)}</h2>
        <p class="muted">
          {isLive && run.events.length === 0
            ? "Choose a move, or press space for random ones."
            : "Press space to play, or → to take one step."}
        </p>
      </section>
    );
  }
  return (
    <section aria-label="Last step">
      <h2>
        Step {count(skipped + cursor)}
        {run.hasRounds
          ? run.round(cursor) >= 0 && `, in round ${count(run.round(cursor))}`
          : event.time !== undefined && `, at time ${count(event.time)}`}
      </h2>
      <p class="lead">{clip(describe(run, event, cursor - 1), LONGEST_TEXT)}</p>
      <ul>
        {effects(run, event)
          .slice(0, MOST_ITEMS)
          .map((effect) => (
            <li key={effect}>{clip(effect, LONGEST_TEXT)}</li>
          ))}
      </ul>
      {!run.events.isOnLink(cursor - 1) && (
        <dl title={skipped ? "Counted from the start of this window" : undefined}>
          <dt>Lamport time{skipped > 0 && " in window"}</dt>
          <dd id="lamport">{causality.lamport[cursor - 1]}</dd>
          <dt>Vector time{skipped > 0 && " in window"}</dt>
          <dd id="vector">{vectorText(run.ids, causality.vector(cursor - 1))}</dd>
        </dl>
      )}
    </section>
  );
}

/** A table, with the cells marked that differ from those of `before`. */
function Matrix({ rows, before }: { rows: number[][]; before: Json | undefined }) {
  return (
    <table class="matrix">
      {rows.map((row, y) => (
        <tr key={y}>
          {row.map((cell, x) => (
            <td key={x}>
              {isMatrix(before) && before[y]?.[x] !== cell ? <ins>{cell}</ins> : cell}
            </td>
          ))}
        </tr>
      ))}
    </table>
  );
}

export function NodeState({ run, cursor, node }: { run: Run; cursor: number; node: number }) {
  const { network, skipped } = run.recording;
  const [standing, last] = [run.standing(node, cursor), run.lastEvent(node, cursor)];
  const table = (state: Json) => (state === null ? new Map<string, Json>() : flatten(state));
  const [now, before] = [table(standing.state), table(run.standing(node, last).state)];
  const first = table(
    run.standing(node, 0).state ?? run.standings[run.lanes[node][0]]?.state ?? null,
  );
  const behind = (port: number) => run.idBehind(node, port);
  const text = (path: string, value: Json | undefined) => {
    const parent = /(^|\.)parent$/.test(path) && typeof value === "number" && behind(value);
    if (parent) return `${value}→${parent}`;
    return value === undefined ? "" : clip(show(value), LONGEST_TEXT);
  };
  const rows = [...new Set([...now.keys(), ...before.keys()])]
    .slice(0, 5 * MOST_ITEMS)
    .map((path) => ({ path, was: text(path, before.get(path)), is: text(path, now.get(path)) }));
  if (rows.length > ROWS_IN_VIEW)
    rows.sort((a, b) => Number(a.was === a.is) - Number(b.was === b.is));
  const value = ({ path, was, is }: (typeof rows)[number]) => {
    const cells = now.get(path);
    // A queue of pairs may be square by chance, but not from the outset.
    if (isMatrix(cells) && isMatrix(first.get(path)) && cells.length <= LARGEST_MATRIX)
      return <Matrix rows={cells} before={before.get(path)} />;
    return was === is ? (
      is
    ) : (
      <>
        {was && <del>{was}</del>} {is && <ins>{is}</ins>}
      </>
    );
  };
  const degree = network.neighbours?.[node].length ?? run.ids.length - 1;
  const ports = Array.from(
    { length: Math.min(degree, MOST_ITEMS) },
    (_, port) => `${port}→${behind(port)}`,
  );
  const name = network.labels?.[node];
  const facts = [
    `rank ${node}`,
    activity(standing),
    standing.leader !== undefined && `names ${standing.leader} leader`,
    standing.suspected.length > 0 && `suspects ${standing.suspected.map(behind).join(", ")}`,
    ...results(standing)
      .slice(0, MOST_ITEMS)
      .map((result) => clip(result, LONGEST_TEXT)),
    standing.hasToken && "holds the token",
    last >= 0 && `last acted at step ${count(skipped + last + 1)}`,
  ];
  return (
    <section aria-label="Node">
      <h2>
        Node {run.ids[node]}
        {name && name !== run.ids[node] && <span class="name"> {name}</span>}
      </h2>
      <p class="muted">{facts.filter(Boolean).join(" · ")}</p>
      <dl>
        {rows.map((row) => [
          <dt key={`${row.path} name`}>{row.path.replaceAll(".", ".\u200b") || "state"}</dt>,
          <dd key={row.path}>{value(row)}</dd>,
        ])}
        <dt class="muted">port→node</dt>
        <dd class="muted">
          {ports.join(", ")}
          {degree > MOST_ITEMS && " …"}
        </dd>
      </dl>
    </section>
  );
}
