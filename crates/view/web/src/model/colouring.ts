// The ways to sort a run's nodes into a few classes, each of which gets a colour.

import type { Json } from "./recording";
import type { Run } from "./run";
import { activity, type Standing } from "./standing";
import { flatten, remembered, variant } from "./values";

/** So many events are searched for the fields of a state that could give a colour. */
const SAMPLE = 3000;
/** A field with more values than this is data, not a phase. */
const MOST_CLASSES = 12;

export class Colouring {
  /** The classes met so far, whose order fixes their colours. */
  readonly classes: string[] = [];

  constructor(
    readonly name: string,
    private readonly classify: (standing: Standing) => string,
  ) {}

  classOf(standing: Standing): string {
    const found = this.classify(standing);
    if (!this.classes.includes(found)) this.classes.push(found);
    return found;
  }
}

function classOf(value: Json | undefined): string | undefined {
  return typeof value === "boolean" ? String(value) : variant(value)?.[0];
}

/** Every useful colouring, the best first: the algorithm's own phase if its state names one. */
export function colourings(run: Run): Colouring[] {
  const stride = Math.ceil(run.events.length / SAMPLE);
  const sample = run.ids.slice(0, SAMPLE).map((_, node) => run.standing(node, 0));
  for (let index = 0; index < run.events.length; index += stride) {
    sample.push(run.standing(run.events.nodes[index], index + 1));
  }
  // The rarest classes, such as the leader's, come at the end.
  for (const node of run.ids.keys()) sample.push(run.standing(node, Infinity));
  const table = remembered((state: Json) => flatten(state));
  const states = new Set(sample.map(({ state }) => state).filter((state) => state !== null));
  const tables = [...states].map(table);
  const paths = new Map<string, Set<string>>();
  for (const rows of tables) {
    rows.forEach((value, path) => {
      const found = classOf(value);
      if (found !== undefined) paths.set(path, (paths.get(path) ?? new Set()).add(found));
    });
  }
  // A layer's note of whether the wrapped node runs says less than the activity does.
  const isPhase = (path: string) =>
    !/\b(inner|first|second)\.status$/.test(path) &&
    tables.every((rows) => variant(rows.get(path)));
  const byField = (path: string) => {
    const read = remembered((state: Json) => classOf(table(state).get(path)) ?? "none");
    return new Colouring(path || "state", (standing) =>
      standing.state === null ? activity(standing) : read(standing.state),
    );
  };
  const usable = [...paths]
    .filter(([, values]) => values.size <= MOST_CLASSES)
    .map(([path]) => path);
  const all = [
    ...usable.filter(isPhase).map(byField),
    new Colouring("activity", activity),
    ...usable.filter((path) => !isPhase(path)).map(byField),
  ].slice(0, MOST_CLASSES);
  for (const colouring of all) for (const standing of sample) colouring.classOf(standing);
  return all;
}
