// Happened-before among the events shown.

import { isOnLink, type Run } from "./run";

export enum Relation {
  Concurrent,
  Past,
  Future,
  Itself,
}

export interface Cone {
  /** How each event stands to the chosen one. */
  relations: Uint8Array;
  /** Its vector time: how many events of each node it knows of. */
  vector: number[];
}

export class Causality {
  /** Each event's Lamport time. One on a link takes that of its message's sending. */
  readonly lamport: Uint32Array;
  /** Each event's two direct causes, or -1. */
  private readonly previous: Int32Array;
  private readonly sender: Int32Array;

  constructor(private readonly run: Run) {
    const { events } = run;
    this.lamport = new Uint32Array(events.length);
    this.previous = new Int32Array(events.length);
    this.sender = new Int32Array(events.length);
    const latest = run.ids.map(() => -1);
    events.forEach((event, index) => {
      const onLink = isOnLink(event);
      const previous = onLink ? -1 : latest[event.node];
      const sender = run.subject(index)?.cause ?? -1;
      const known = Math.max(this.lamport[previous] ?? 0, this.lamport[sender] ?? 0);
      this.previous[index] = previous;
      this.sender[index] = sender;
      this.lamport[index] = onLink ? known : known + 1;
      if (!onLink) latest[event.node] = index;
    });
  }

  /** One sweep each way, so no event has to store a vector. */
  cone(chosen: number): Cone {
    const { previous, sender, run } = this;
    const relations = new Uint8Array(run.events.length);
    const vector = run.ids.map(() => 0);
    relations[chosen] = Relation.Itself;
    for (let index = chosen; index >= 0; index--) {
      if (relations[index] === Relation.Concurrent) continue;
      if (previous[index] >= 0) relations[previous[index]] = Relation.Past;
      if (sender[index] >= 0) relations[sender[index]] = Relation.Past;
      if (!isOnLink(run.events[index])) vector[run.events[index].node]++;
    }
    const follows = (cause: number) => cause >= chosen && relations[cause] !== Relation.Concurrent;
    for (let index = chosen + 1; index < relations.length; index++) {
      if (follows(previous[index]) || follows(sender[index])) relations[index] = Relation.Future;
    }
    return { relations, vector };
  }
}
