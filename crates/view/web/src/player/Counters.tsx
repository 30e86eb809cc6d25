// What the run has cost so far, beside what is proved, and what became of each property.

import { useMemo } from "preact/hooks";
import type { Scene } from "../draw/scene";
import { kindColour } from "../draw/theme";
import type { Bound } from "../model/recording";
import type { Run } from "../model/run";
import { count } from "../model/values";

interface Props {
  scene: Scene;
  cursor: number;
  onToggle(kind: string): void;
}

export function Counters({ scene: { run, theme, hidden }, cursor, onToggle }: Props) {
  const { bounds, layers } = run.recording;
  const sent = run.sentByKind(cursor);
  const final = useMemo(() => run.sentByKind(Infinity), [run]);
  const total = [...sent.values()].reduce((sum, value) => sum + value, 0);
  /** The cost so far, where the events alone tell it. */
  const soFar = ({ measure, measured }: Bound) => {
    if (measure === "time")
      return run.events.slice(0, cursor).findLast(({ event }) => event === "deliver")?.time ?? 0;
    if (measure === "messages") return layers.length === 0 ? total : undefined;
    // Two layers may have a kind of the same name, which the trace does not tell apart.
    const kind = measure.replace(/ messages$/, "");
    return layers.length === 0 || final.get(kind) === measured ? sent.get(kind) : undefined;
  };
  const subject = ({ measure, of }: Bound) => (layers.length > 0 ? `${measure} of ${of}` : measure);
  return (
    <section aria-label="Counters">
      <h2>
        <span id="sent">{count(total)}</span> sent, {count(run.inTransit(cursor).length)} in transit
      </h2>
      <div class="kinds">
        {run.kinds.slice(0, 60).map((kind) => (
          <label key={kind} style={{ color: kindColour(theme, run, kind) }}>
            <input type="checkbox" checked={!hidden.has(kind)} onChange={() => onToggle(kind)} />
            {kind} <b>{count(sent.get(kind) ?? 0)}</b>
          </label>
        ))}
      </div>
      {[...new Set(bounds.map(subject))].map((name) => {
        const claims = bounds.filter((bound) => subject(bound) === name);
        const cost = soFar(claims[0]);
        const limit = claims.find(
          ({ relation }) => relation === "at-most" || relation === "exactly",
        );
        return (
          <div class="bound" key={name}>
            <p>
              {name}
              {cost === undefined && ", in all"} <b>{count(cost ?? claims[0].measured)}</b>
            </p>
            {limit && <progress max={limit.value || 1} value={cost ?? limit.measured} />}
            {claims.map(({ relation, formula, value }) => (
              <p class="muted" key={`${relation} ${formula}`}>
                {relation.replace("-", " ")} {formula} = <b>{count(value)}</b>
              </p>
            ))}
          </div>
        );
      })}
    </section>
  );
}

const SIGNS = { holds: "✓", violated: "✗", inconclusive: "?" };

export function Properties({ run }: { run: Run }) {
  const { properties } = run.recording;
  if (properties.length === 0) return null;
  return (
    <section aria-label="Properties">
      <h2>Over the whole run</h2>
      <ul class="properties">
        {properties.map(({ name, statement, verdict }) => (
          <li key={name} class={verdict} title={`${verdict}: ${statement}`}>
            <b>{SIGNS[verdict]}</b> {name}
          </li>
        ))}
      </ul>
    </section>
  );
}
