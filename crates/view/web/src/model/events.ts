// The events as `src/events.rs` packs them.

import type { Event, Json, Sent } from "./recording";

export interface Packed {
  time: (number | null)[];
  node: number[];
  message: number[];
  state: (number | null)[];
  sends: number[];
  rest: number[];
  sent: { message: number[]; to: number[]; content: number[] };
  values: unknown[];
}

/** The fields of every sort of event. Objects of one shape keep the loops over them quick. */
type Rest = Pick<Event, "event" | "choices" | "indications" | "outputs" | "halted"> & {
  port?: number;
  copy?: number;
  request?: Json;
  timer?: string;
  message?: number;
};

/** They stay packed, since so many objects would make the garbage collector's pauses felt. */
export class Events {
  readonly length: number;
  /** The node of each. */
  readonly nodes: readonly number[];
  /** Where the messages of each begin in `sent`, and where the last one's end. */
  private readonly starts: Uint32Array;
  /** The deliveries that found their node crashed, which `Run` notes. */
  readonly unreceived = new Set<number>();

  constructor(private readonly packed: Packed) {
    this.length = packed.node.length;
    this.nodes = packed.node;
    this.starts = new Uint32Array(this.length + 1);
    for (let index = 0; index < this.length; index++) {
      this.starts[index + 1] = this.starts[index] + packed.sends[index];
    }
  }

  private rest(index: number): Rest {
    return this.packed.values[this.packed.rest[index]] as Rest;
  }

  sort(index: number): Event["event"] {
    return this.rest(index).event;
  }

  isLoss(index: number): boolean {
    return this.sort(index) === "drop" || this.unreceived.has(index);
  }

  /** Losses, duplications and the passing of time are no part of a node's history. */
  isOnLink(index: number): boolean {
    const sort = this.sort(index);
    return this.isLoss(index) || sort === "duplicate" || sort === "tick";
  }

  time(index: number): number | undefined {
    return this.packed.time[index] ?? undefined;
  }

  get(index: number): Event {
    const { message, state, sent, values } = this.packed;
    const sends: Sent[] = [];
    for (let at = this.starts[index]; at < this.starts[index + 1]; at++) {
      const content = values[sent.content[at]] as [kind: string, body: Sent["body"]];
      sends.push({
        message: sent.message[at],
        to: sent.to[at],
        kind: content[0],
        body: content[1],
      });
    }
    const rest = this.rest(index);
    const stateAt = state[index];
    return {
      event: rest.event,
      node: this.nodes[index],
      time: this.time(index),
      port: rest.port,
      message: rest.message === undefined ? undefined : message[index],
      copy: rest.copy,
      request: rest.request,
      timer: rest.timer,
      choices: rest.choices,
      sends,
      indications: rest.indications,
      outputs: rest.outputs,
      halted: rest.halted,
      state: stateAt === null ? undefined : values[stateAt],
    } as Event;
  }

  /** The first so many, or all. */
  first(length = this.length): Event[] {
    return Array.from({ length }, (_, index) => this.get(index));
  }
}
