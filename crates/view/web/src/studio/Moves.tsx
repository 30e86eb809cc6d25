// What the adversary may do next.

import type { Event } from "../model/recording";
import { type Run, subjectOf } from "../model/run";
import { clip, count } from "../model/values";
import { describe } from "../model/words";
import type { Offers } from "./offers";

/** A longer list is cut, since picking a node narrows it. */
const MOST_MOVES = 200;

interface Props {
  run: Run;
  offers: Offers;
  /** The node that the user has picked, whose moves alone are listed. */
  node: number | null;
  onMove(move: Event): void;
  /** Cuts these nodes off from the others, and heals all else. */
  onCut(apart: number[]): void;
}

export function Moves({ run, offers, node, onMove, onCut }: Props) {
  const { usual, mistakes, faults } = offers;
  const { finish } = run.recording;
  if ("broke" in finish) return <p class="muted">A property is broken, so the run is over.</p>;
  const cuts = run.cutsAt(run.events.length);
  const [apart = []] = cuts.flatMap((cut) => ("partition" in cut ? cut.partition : []));
  const movable = new Set(usual.map(subjectOf));
  const waiting = run
    .inTransit(run.events.length)
    .filter(({ number }) => !movable.has(number))
    .map(({ number, to }): Event => ({ event: "deliver", node: to, port: 0, message: number }));
  const listed = [
    ...usual.map((move) => ({ move, isPossible: true })),
    ...waiting.map((move) => ({ move, isPossible: false })),
    ...mistakes.map((move) => ({ move, isPossible: true })),
  ].filter(({ move }) => node === null || move.node === node);
  const row = ({ move, isPossible }: (typeof listed)[number]) => {
    const text = clip(describe(run, move, Infinity), 120);
    const mishap = (sort: Event["event"], name: string, face = name) => {
      const fault = faults.find((it) => it.event === sort && subjectOf(it) === subjectOf(move));
      const label = `${name}: ${text}`;
      return (
        fault && (
          <button type="button" title={name} aria-label={label} onClick={() => onMove(fault)}>
            {face}
          </button>
        )
      );
    };
    return (
      <li key={JSON.stringify(move)}>
        <button
          type="button"
          class="move"
          disabled={!isPossible}
          title={isPossible ? undefined : "It cannot arrive yet"}
          onClick={() => onMove(move)}
        >
          {text}
        </button>
        {mishap("drop", "Drop")}
        {mishap("duplicate", "Duplicate", "×2")}
      </li>
    );
  };
  const crashes = (sort: Event["event"], name: string) => {
    const possible = faults.filter(({ event }) => event === sort);
    return (
      possible.length > 0 && (
        <div class="row">
          <span class="muted">{name}</span>
          {possible.map((crash) => (
            <button
              type="button"
              key={crash.node}
              aria-label={`${name} ${run.ids[crash.node]}`}
              onClick={() => onMove(crash)}
            >
              {run.ids[crash.node]}
            </button>
          ))}
        </div>
      )
    );
  };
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
      {crashes("crash", "Crash")}
      {crashes("outage", "Crash, to restart")}
      <div class="row">
        <span class="muted">Cut off</span>
        {run.ids.map((id, other) => (
          <button
            type="button"
            key={other}
            aria-label={`Cut off ${id}`}
            aria-pressed={apart.includes(other)}
            onClick={() =>
              onCut(apart.includes(other) ? apart.filter((it) => it !== other) : [...apart, other])
            }
          >
            {id}
          </button>
        ))}
        {cuts.length > 0 && (
          <button type="button" onClick={() => onCut([])}>
            Heal
          </button>
        )}
      </div>
    </>
  );
}
