// Happened-before among the events shown.

import type { Run } from "./run";

export enum Relation {
  Concurrent,
  Past,
  Future,
  Itself,
}

export class Causality {
  /** Each event's Lamport time. One on a link takes that of its message's sending. */
  readonly lamport: Uint32Array;
  /** Each event's two direct causes, or -1. */
  private readonly previous: Int32Array;
  private readonly sender: Int32Array;
  /** Each event's node, or -1 if it is on a link. */
  private readonly node: Int32Array;
  private readonly nodes: number;

  constructor({ events, subjects, ids }: Run) {
    const lamport = new Uint32Array(events.length);
    this.lamport = lamport;
    this.previous = new Int32Array(events.length);
    this.sender = new Int32Array(events.length);
    this.node = new Int32Array(events.length);
    this.nodes = ids.length;
    const latest = ids.map(() => -1);
    for (let index = 0; index < events.length; index++) {
      const node = events.isOnLink(index) ? -1 : events.nodes[index];
      const previous = node < 0 ? -1 : latest[node];
      const sender = subjects[index]?.cause ?? -1;
      const known = Math.max(
        previous < 0 ? 0 : lamport[previous],
        sender < 0 ? 0 : lamport[sender],
      );
      this.previous[index] = previous;
      this.sender[index] = sender;
      this.node[index] = node;
      lamport[index] = node < 0 ? known : known + 1;
      if (node >= 0) latest[node] = index;
    }
  }

  /** One sweep backwards, so no event has to store a vector. */
  private past(chosen: number): Uint8Array {
    const { previous, sender } = this;
    const relations = new Uint8Array(previous.length);
    relations[chosen] = Relation.Itself;
    for (let index = chosen; index >= 0; index--) {
      if (relations[index] === Relation.Concurrent) continue;
      if (previous[index] >= 0) relations[previous[index]] = Relation.Past;
      if (sender[index] >= 0) relations[sender[index]] = Relation.Past;
    }
    return relations;
  }

  /** The vector time of an event at a node: how many events of each node it knows of. */
  vector(chosen: number): Uint32Array {
    const past = this.past(chosen);
    const vector = new Uint32Array(this.nodes);
    for (let index = 0; index <= chosen; index++) {
      if (past[index] !== Relation.Concurrent) vector[this.node[index]]++;
    }
    return vector;
  }

  /** The `Relation` of each event to the chosen one. */
  cone(chosen: number): Uint8Array {
    const { previous, sender } = this;
    const relations = this.past(chosen);
    for (let index = chosen + 1; index < relations.length; index++) {
      const follows =
        (previous[index] >= chosen && relations[previous[index]] !== Relation.Concurrent) ||
        (sender[index] >= chosen && relations[sender[index]] !== Relation.Concurrent);
      if (follows) relations[index] = Relation.Future;
    }
    return relations;
  }
}
