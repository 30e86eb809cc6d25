// What the adversary may do next.

import type { Event } from "../model/recording";
import type { Run } from "../model/run";
import { clip } from "../model/values";
import { describe } from "../model/words";
import type { Position } from "./api";

interface Props {
  run: Run;
  position: Position;
  /** The node that the user has picked, whose moves alone are listed. */
  node: number | null;
  onMove(move: Event): void;
}

export function Moves({ run, position: { enabled, losses }, node, onMove }: Props) {
  const { finish } = run.recording;
  if ("broke" in finish) return <p class="muted">A property is broken, so the run is over.</p>;
  const isListed = (move: Event) => node === null || move.node === node;
  const number = (move: Event) => ("message" in move ? move.message : undefined);
  const lossOf = new Map(losses.map((loss) => [number(loss), loss]));
  const deliverable = new Set(enabled.map(({ event }) => number(event)));
  const queued = losses.filter((loss) => !deliverable.has(number(loss)));
  const row = (move: Event, isPossible: boolean) => {
    const [text, loss] = [clip(describe(run, move), 120), lossOf.get(number(move))];
    return (
      <li key={JSON.stringify(move)}>
        <button
          type="button"
          class="move"
          disabled={!isPossible}
          title={isPossible ? undefined : "It is behind another message on its link"}
          onClick={() => onMove(move)}
        >
          {text}
        </button>
        {loss && (
          <button type="button" aria-label={`Drop: ${text}`} onClick={() => onMove(loss)}>
            Drop
          </button>
        )}
      </li>
    );
  };
  const alive = [...run.ids.keys()].filter((other) => !run.standing(other, Infinity).crashed);
  return (
    <>
      {"completed" in finish && run.loop === null && (
        <p class="lead">Nothing more has to happen.</p>
      )}
      {node !== null && <p class="muted">Moves at node {run.ids[node]} only. Esc shows all.</p>}
      <ul class="moves">
        {enabled
          .map(({ event }) => event)
          .filter(isListed)
          .map((move) => row(move, true))}
        {queued.filter(isListed).map((loss) => row({ ...loss, event: "deliver" } as Event, false))}
      </ul>
      <div class="row">
        <span class="muted">Crash</span>
        {alive.map((other) => (
          <button
            type="button"
            key={other}
            aria-label={`Crash ${run.ids[other]}`}
            onClick={() => onMove({ node: other, event: "crash" })}
          >
            {run.ids[other]}
          </button>
        ))}
      </div>
    </>
  );
}
