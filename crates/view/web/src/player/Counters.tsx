// What the run has cost so far, beside what is proved, and what became of each property.

import { useMemo } from "preact/hooks";
import type { Scene } from "../draw/scene";
import { HEADS, type Look, OUTLINES } from "../draw/shapes";
import { Palette } from "../draw/theme";
import { conditions } from "../model/judgement";
import type { Bound } from "../model/recording";
import type { Run } from "../model/run";
import { count } from "../model/values";

interface Props {
  scene: Scene;
  cursor: number;
  onToggle(kind: string): void;
}

const isLimit = (relation: string) => relation === "at-most" || relation === "exactly";

/** The time of the last delivery that has happened. */
function lastDelivery({ events, recording }: Run, cursor: number): number {
  for (let index = cursor - 1; index >= 0; index--) {
    if (events.sort(index) === "deliver") return events.time(index) ?? 0;
  }
  return recording.opening.last_delivery;
}

function Mark({ head }: Look) {
  const outline = head === undefined ? OUTLINES.token : HEADS[head % HEADS.length];
  return (
    <svg viewBox="-1.2 -1 2.4 2" aria-hidden="true">
      <polygon points={outline.join(" ")} />
    </svg>
  );
}

export function Counters({ scene, cursor, onToggle }: Props) {
  const { run, hidden } = scene;
  const palette = new Palette(scene);
  const { bounds, layers, finish } = run.recording;
  const sent = run.sentByKind(cursor);
  const final = useMemo(() => run.sentByKind(Infinity), [run]);
  const total = [...sent.values()].reduce((sum, value) => sum + value, 0);
  /** The cost so far, where the events alone tell it. */
  const soFar = ({ measure, measured }: Bound) => {
    if (measure === "time") return lastDelivery(run, cursor);
    if (measure === "messages") return layers.length === 0 ? total : undefined;
    // Two layers may have a kind of the same name, which the trace does not tell apart.
    const kind = measure.replace(/ messages$/, "");
    return layers.length === 0 || final.get(kind) === measured ? sent.get(kind) : undefined;
  };
  // A bound such as "2 per entry" falls behind while an entry is under way, and has no value yet.
  const hasValue = ({ relation, measured, value }: Bound) =>
    "completed" in finish || measured <= value || !isLimit(relation);
  const subject = ({ measure, of }: Bound) => (layers.length > 0 ? `${measure} of ${of}` : measure);
  return (
    <section aria-label="Counters">
      <h2>
        <span id="sent">{count(total)}</span> sent, {count(run.inTransit(cursor).length)} in transit
      </h2>
      <div class="kinds">
        {run.kinds.slice(0, 60).map((kind) => (
          <label key={kind} style={{ color: palette.look(kind).colour }}>
            <input type="checkbox" checked={!hidden.has(kind)} onChange={() => onToggle(kind)} />
            <Mark {...palette.look(kind)} />
            {kind} <b>{count(sent.get(kind) ?? 0)}</b>
          </label>
        ))}
      </div>
      {[...new Set(bounds.map(subject))].map((name) => {
        const claims = bounds.filter((bound) => subject(bound) === name);
        const cost = soFar(claims[0]);
        const limit = claims.find((claim) => isLimit(claim.relation) && hasValue(claim));
        return (
          <div class="bound" key={name}>
            <p>
              {name}
              {cost === undefined && ", in all"} <b>{count(cost ?? claims[0].measured)}</b>
            </p>
            {limit && <progress max={limit.value || 1} value={cost ?? limit.measured} />}
            {claims.map((claim) => (
              <p class="muted" key={`${claim.relation} ${claim.formula}`}>
                {claim.relation.replace("-", " ")} {claim.formula}
                {hasValue(claim) && (
                  <>
                    {" "}
                    = <b>{count(claim.value)}</b>
                  </>
                )}
              </p>
            ))}
          </div>
        );
      })}
    </section>
  );
}

const SIGNS = { holds: "✓", violated: "✗", inconclusive: "?", unjudged: "–" };

export function Properties({ run, isLive }: { run: Run; isLive: boolean }) {
  // Before the first move nothing can have gone wrong, and a tick would pass for a verdict.
  const properties = run.recording.properties.map((it) =>
    it.verdict === "holds" && isLive && run.events.length === 0
      ? { ...it, verdict: "inconclusive" as const }
      : it,
  );
  const given = useMemo(() => conditions(run), [run]);
  return (
    <section aria-label="Properties">
      <h2>{isLive ? "In this one run" : "Over the whole run"}</h2>
      <p class="muted">{given}</p>
      {properties.length === 0 && <p>No property is judged on this page.</p>}
      <ul class="properties">
        {properties.map(({ name, statement, verdict, reason }) => (
          <li key={name} class={verdict} title={`${verdict}: ${statement}`}>
            <b>{SIGNS[verdict]}</b> {name}
            {verdict === "unjudged" && <span class="muted"> is not judged: {reason}</span>}
          </li>
        ))}
      </ul>
    </section>
  );
}
