// The last event, and one node's state with what its last step changed.

import type { Cone } from "../model/causality";
import { type Json, neighbour } from "../model/recording";
import { isOnLink, type Run } from "../model/run";
import { activity } from "../model/standing";
import { clip, count, flatten, show } from "../model/values";
import { describe, effects } from "../model/words";

/** Longer lists and texts are cut, since nobody reads them and they would slow each step. */
const MOST_ITEMS = 40;
const LONGEST_TEXT = 400;
const LONGEST_VECTOR = 100;

interface StepProps {
  run: Run;
  cursor: number;
  lamport: number;
  cone: Cone | null;
}

export function Step({ run, cursor, lamport, cone }: StepProps) {
  const event = run.events[cursor - 1];
  const { skipped } = run.recording;
  if (!event || !cone) {
    return (
      <section aria-label="Last step">
        <h2>Before step {count(skipped + 1)}</h2>
        <p class="muted">Press space to play, or → to take one step.</p>
      </section>
    );
  }
  const known = cone.vector.flatMap((value, node) =>
    value > 0 || run.ids.length <= 12 ? [`${run.ids[node]}:${value}`] : [],
  );
  return (
    <section aria-label="Last step">
      <h2>
        Step {count(skipped + cursor)}
        {event.time !== undefined && `, at time ${count(event.time)}`}
      </h2>
      <p class="lead">{clip(describe(run, event), LONGEST_TEXT)}</p>
      <ul>
        {effects(run, event)
          .slice(0, MOST_ITEMS)
          .map((effect) => (
            <li key={effect}>{clip(effect, LONGEST_TEXT)}</li>
          ))}
      </ul>
      {!isOnLink(event) && (
        <dl title={skipped ? "Counted from the start of this window" : undefined}>
          <dt>Lamport time{skipped > 0 && " in window"}</dt>
          <dd id="lamport">{lamport}</dd>
          <dt>Vector time{skipped > 0 && " in window"}</dt>
          <dd id="vector">
            {known.slice(0, LONGEST_VECTOR).join(" ")}
            {known.length > LONGEST_VECTOR && " …"}
          </dd>
        </dl>
      )}
    </section>
  );
}

export function NodeState({ run, cursor, node }: { run: Run; cursor: number; node: number }) {
  const { network, skipped } = run.recording;
  const [standing, last] = [run.standing(node, cursor), run.lastEvent(node, cursor)];
  const table = (state: Json) => (state === null ? new Map<string, Json>() : flatten(state));
  const [now, before] = [table(standing.state), table(run.standing(node, last).state)];
  const text = (value: Json | undefined) =>
    value === undefined ? "" : clip(show(value), LONGEST_TEXT);
  const paths = [...new Set([...now.keys(), ...before.keys()])].slice(0, 5 * MOST_ITEMS);
  const degree = network.neighbours?.[node].length ?? run.ids.length - 1;
  const ports = Array.from(
    { length: Math.min(degree, MOST_ITEMS) },
    (_, port) => `${port}\u00a0to\u00a0${run.ids[neighbour(network, node, port) ?? node]}`,
  );
  const name = network.labels?.[node];
  const facts = [
    `rank ${node}`,
    activity(standing),
    standing.leader !== undefined && `names ${standing.leader} leader`,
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
        {paths.map((path) => {
          const [was, is] = [text(before.get(path)), text(now.get(path))];
          return [
            <dt key={`${path} name`}>{path.replaceAll(".", ".\u200b") || "state"}</dt>,
            <dd key={path}>
              {was === is ? (
                is
              ) : (
                <>
                  {was && <del>{was}</del>} {is && <ins>{is}</ins>}
                </>
              )}
            </dd>,
          ];
        })}
        <dt class="muted">ports</dt>
        <dd class="muted">
          {ports.join(", ")}
          {degree > MOST_ITEMS && " …"}
        </dd>
      </dl>
    </section>
  );
}
