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
type Rest = Pick<Event, "event" | "choices" | "indications" | "halted"> & {
  port?: number;
  copy?: number;
  request?: Json;
  timer?: string;
  message?: number;
};

export function unpack({ time, node, message, state, sends, rest, sent, values }: Packed): Event[] {
  let next = 0;
  const nextSent = (): Sent => {
    const content = values[sent.content[next]] as [kind: string, body: Json];
    return { message: sent.message[next], to: sent.to[next++], kind: content[0], body: content[1] };
  };
  return node.map((node, index) => {
    const shared = values[rest[index]] as Rest;
    const own: Sent[] = [];
    while (own.length < sends[index]) own.push(nextSent());
    const stateAt = state[index];
    return {
      event: shared.event,
      node,
      time: time[index] ?? undefined,
      port: shared.port,
      message: shared.message === undefined ? undefined : message[index],
      copy: shared.copy,
      request: shared.request,
      timer: shared.timer,
      choices: shared.choices,
      sends: own,
      indications: shared.indications,
      halted: shared.halted,
      state: stateAt === null ? undefined : values[stateAt],
    } as Event;
  });
}
