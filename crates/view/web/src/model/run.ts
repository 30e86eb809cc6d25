// A recording, indexed so that any instant of it can be drawn at once.
//
// A cursor counts the events that have happened, so event `i` has happened once the cursor is past `i`.

import type { Event, Recording, Sent } from "./recording";
import { after, initial, type Standing } from "./standing";

export interface Message {
  number: number;
  from: number;
  to: number;
  kind: string;
  body: Sent["body"];
  /** The event that put it on the link; -1 if that is before the first event shown. */
  sent: number;
  /** The event of its sender that it stems from, which differs for a duplicate. */
  cause: number;
  /** The event that delivers or loses it; infinite if none is shown. */
  ends: number;
}

export const isToken = (kind: string) => /token|jeton/i.test(kind);

/** Losses and duplications happen on a link, so they are no part of a node's history. */
export const isOnLink = ({ event }: Event) => event === "drop" || event === "duplicate";

export class Run {
  readonly events: Event[];
  readonly ids: string[];
  readonly messages: Message[] = [];
  readonly byNumber = new Map<number, Message>();
  /** The kinds of message, in order of first appearance. */
  readonly kinds: string[];
  /** Each node's events. */
  readonly lanes: number[][];
  /** The messages from or to each node. */
  readonly traffic: Message[][];
  /** The losses and duplications. */
  readonly mishaps: number[] = [];
  /** The cursor at which the loop starts, if it is shown whole. */
  readonly loop: number | null;
  readonly isTimed: boolean;
  /** Whether the last event shown is the last of the trace. */
  readonly reachesEnd: boolean;
  private readonly first: Standing[];
  private readonly standings: Standing[];
  /** For each kind, the event that sent each of its messages. */
  private readonly sendings = new Map<string, number[]>();
  private lastAsked?: { cursor: number; messages: Message[] };

  constructor(readonly recording: Recording) {
    const { events, opening, network, skipped, total, loop } = recording;
    this.events = events;
    this.ids = network.ids;
    this.lanes = this.ids.map(() => []);
    this.traffic = this.ids.map(() => []);
    this.reachesEnd = skipped + events.length === total;
    this.loop = loop !== null && loop >= skipped && this.reachesEnd ? loop - skipped : null;
    this.isTimed = events.length > 0 && events.every((event) => event.time !== undefined);
    this.first = opening.nodes.map(initial);
    for (const [from, sent] of opening.in_transit) this.send(from, sent, -1);
    const latest = [...this.first];
    this.standings = events.map((event, index) => {
      const message = this.subject(index);
      if (event.event === "duplicate" && message) {
        this.add({ ...message, number: event.copy, sent: index });
      } else if (message) {
        message.ends = index;
      }
      if (isOnLink(event)) {
        this.mishaps.push(index);
        return latest[event.node];
      }
      const standing = after(latest[event.node], event);
      if (message && isToken(message.kind)) standing.hasToken = true;
      for (const sent of event.sends ?? []) {
        this.send(event.node, sent, index);
        if (isToken(sent.kind)) standing.hasToken = false;
      }
      this.lanes[event.node].push(index);
      latest[event.node] = standing;
      return standing;
    });
    const kinds = [...opening.sent.map(([kind]) => kind), ...this.messages.map(({ kind }) => kind)];
    this.kinds = [...new Set(kinds)];
    this.placeToken();
  }

  private send(from: number, { message, to, kind, body }: Sent, sent: number) {
    this.add({ number: message, from, to, kind, body, sent, cause: sent, ends: Infinity });
    if (sent >= 0 && !this.sendings.get(kind)?.push(sent)) this.sendings.set(kind, [sent]);
  }

  private add(message: Message) {
    this.messages.push(message);
    this.traffic[message.from].push(message);
    if (message.to !== message.from) this.traffic[message.to].push(message);
    this.byNumber.set(message.number, message);
  }

  /** Whoever first sends the token has held it from the start. Of several, none is followed. */
  private placeToken() {
    const tokens = this.messages.filter(({ kind, sent, cause }) => isToken(kind) && sent === cause);
    if (tokens.some(({ from }, rank) => rank > 0 && from !== tokens[rank - 1].to)) {
      for (const standing of this.standings) standing.hasToken = false;
      return;
    }
    const [token] = tokens;
    if (!token || token.sent < 0) return;
    this.first[token.from].hasToken = true;
    for (const index of this.lanes[token.from]) {
      if (index < token.sent) this.standings[index].hasToken = true;
    }
  }

  /** The message that the event delivers, loses or duplicates. */
  subject(index: number): Message | undefined {
    const event = this.events[index];
    return "message" in event ? this.byNumber.get(event.message) : undefined;
  }

  /** The last event of `node` that has happened, or -1. */
  lastEvent(node: number, cursor: number): number {
    const lane = this.lanes[node];
    return lane[countBelow(lane, cursor) - 1] ?? -1;
  }

  standing(node: number, cursor: number): Standing {
    return this.standings[this.lastEvent(node, cursor)] ?? this.first[node];
  }

  /** The messages on their way, oldest first. */
  inTransit(cursor: number): Message[] {
    if (this.lastAsked?.cursor !== cursor) {
      const messages = this.messages.filter(({ sent, ends }) => sent < cursor && cursor <= ends);
      this.lastAsked = { cursor, messages };
    }
    return this.lastAsked.messages;
  }

  /** How many messages of each kind the nodes have sent. */
  sentByKind(cursor: number): Map<string, number> {
    const before = new Map(this.recording.opening.sent);
    const count = (kind: string) =>
      (before.get(kind) ?? 0) + countBelow(this.sendings.get(kind) ?? [], cursor);
    return new Map(this.kinds.map((kind) => [kind, count(kind)]));
  }
}

/** How many of the `sorted` numbers are less than `limit`. */
function countBelow(sorted: number[], limit: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
