// What the adversary may do next.

import type { Event } from "../model/recording";
import { type Run, subjectOf } from "../model/run";
import { clip, count } from "../model/values";
import { describe } from "../model/words";
import type { Position } from "./api";

/** A longer list is cut, since picking a node narrows it. */
const MOST_MOVES = 200;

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
  const lossOf = new Map(losses.map((loss) => [subjectOf(loss), loss]));
  const deliverable = new Set(enabled.map(({ event }) => subjectOf(event)));
  const queued = losses.filter((loss) => !deliverable.has(subjectOf(loss)));
  const listed = [
    ...enabled.map(({ event }) => ({ move: event, isPossible: true })),
    ...queued.map((loss) => ({ move: { ...loss, event: "deliver" } as Event, isPossible: false })),
  ].filter(({ move }) => node === null || move.node === node);
  const row = ({ move, isPossible }: (typeof listed)[number]) => {
    const [text, loss] = [clip(describe(run, move, Infinity), 120), lossOf.get(subjectOf(move))];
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
      <ul class="moves">{listed.slice(0, MOST_MOVES).map(row)}</ul>
      {listed.length > MOST_MOVES && (
        <p class="muted">
          And {count(listed.length - MOST_MOVES)} more.
          {node === null && " Click a node to list its moves alone."}
        </p>
      )}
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
