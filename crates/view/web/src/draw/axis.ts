// Where events lie from left to right in the space-time diagram.

import type { Causality } from "../model/causality";
import type { Run } from "../model/run";

export type AxisName = "steps" | "rounds" | "time" | "Lamport time";

/** The room before the first event and after the last, in units. */
const MARGIN = 0.8;

/** Where in its round the event at `index` lies: all nodes compute at once, and then receive. */
function phase(run: Run, index: number): number {
  const isComputing = run.ticksBy(index + 1) % 2 === 1;
  const sort = run.events.sort(index);
  if (sort === "tick") return isComputing ? -0.15 : 0.4;
  if (sort === "round") return 0;
  return isComputing ? 0.2 : run.round(index) < 0 ? 0.5 : 0.7;
}

export class Axis {
  readonly first: number;
  readonly last: number;
  /** The length that one event needs on a node's line. */
  readonly unit: number;
  /** Its whole length, in units. */
  readonly length: number;
  /** Each event's value, between one for all that comes before and one for all that comes after. */
  private readonly values: Float64Array;

  constructor(
    readonly name: AxisName,
    run: Run,
    { lamport }: Causality,
  ) {
    const { events, recording } = run;
    const values = new Float64Array(events.length + 2);
    let first = Infinity;
    let last = -Infinity;
    for (let index = 0; index < events.length; index++) {
      let value = recording.skipped + index + 1;
      // A node's line is searched by halves, so time may not run backwards.
      if (name === "time") value = Math.max(last, events.time(index) ?? 0);
      if (name === "Lamport time") value = lamport[index] + (events.isOnLink(index) ? 0.5 : 0);
      if (name === "rounds") value = run.round(index + 1) + phase(run, index);
      values[index + 1] = value;
      first = Math.min(first, value);
      last = Math.max(last, value);
    }
    [this.first, this.last] = events.length > 0 ? [first, last] : [1, 1];
    const busiest = run.lanes.reduce((most, lane) => Math.max(most, lane.length), 1);
    this.unit = name === "time" ? (last - first || 1) / busiest / 3 : name === "rounds" ? 0.4 : 1;
    values[0] = this.first - MARGIN * this.unit;
    values[events.length + 1] = this.last + MARGIN * this.unit;
    this.values = values;
    this.length = this.place(values[events.length + 1]);
  }

  /** The value of an event, which may be -1 or one past the last. */
  of(event: number): number {
    return this.values[event + 1];
  }

  /** How many units from its left end `value` lies. */
  place(value: number): number {
    return (value - this.first) / this.unit + MARGIN;
  }

  /** The value that lies so many units from its left end. */
  valueAt(place: number): number {
    return this.first + (place - MARGIN) * this.unit;
  }
}
