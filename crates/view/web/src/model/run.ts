// A recording, indexed so that any instant of it can be drawn at once.
//
// A cursor counts the events that have happened, so event `i` has happened once the cursor is past `i`.

import { type Cut, cuts } from "./cuts";
import { Events } from "./events";
import { cutIntoRows } from "./matrices";
import { type Event, type Json, neighbour, type Recording, type Sent } from "./recording";
import { after, initial, type Standing } from "./standing";
import { field, remembered } from "./values";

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
  /** The event that delivers or loses it; one past the last if none is shown. */
  ends: number;
  isDelivered: boolean;
  /** Whether no event ends it, but its receiver has crashed for good. */
  isStranded: boolean;
  isToken: boolean;
}

export const isToken = remembered((kind: string) => /token|jeton/i.test(kind));

/** The number of the message that `event` delivers, loses or duplicates. */
export const subjectOf = (event: Event) => (event as { message?: number }).message;

export class Run {
  readonly events: Events;
  readonly ids: string[];
  private readonly messages: Message[] = [];
  readonly byNumber = new Map<number, Message>();
  /** The kinds of message, in order of first appearance. */
  readonly kinds: string[];
  /** The message that each event delivers, loses or duplicates. */
  readonly subjects: (Message | undefined)[] = [];
  /** The standing of each event's node after it. */
  readonly standings: Standing[];
  /** The ids of the roots, if it builds a tree for each of several. */
  readonly roots: string[];
  /** The port that a state calls `parent` in the tree of a root, under whose id it keeps that tree. */
  readonly parentInState = remembered((root?: string) =>
    remembered((state: Json) => field(root ? field(state, root) : state, "parent") ?? null),
  );
  /** Each node's events. */
  readonly lanes: number[][];
  /** The messages from or to each node. */
  readonly traffic: Message[][];
  /** The losses and duplications. */
  readonly mishaps: number[] = [];
  readonly cuts: Cut[];
  /** The events in which time passes. */
  readonly ticks: number[] = [];
  readonly hasRounds: boolean;
  /** The cursor at which the loop starts, if it is shown whole. */
  readonly loop: number | null;
  readonly isTimed: boolean;
  /** Whether the last event shown is the last of the trace. */
  readonly reachesEnd: boolean;
  private readonly first: Standing[];
  /** For each kind, the event that sent each of its messages. */
  private readonly sendings = new Map<string, number[]>();
  private lastAsked?: { cursor: number; messages: Message[] };

  constructor(readonly recording: Recording) {
    cutIntoRows(recording);
    const { opening, network, skipped, total, loop } = recording;
    const events = new Events(recording.events);
    this.events = events;
    this.ids = network.ids;
    this.lanes = this.ids.map(() => []);
    this.traffic = this.ids.map(() => []);
    this.reachesEnd = skipped + events.length === total;
    this.loop = loop !== null && loop >= skipped && this.reachesEnd ? loop - skipped : null;
    this.isTimed = events.length > 0 && !recording.events.time.includes(null);
    this.hasRounds = recording.timing === "rounds";
    this.first = opening.nodes.map(initial);
    for (const [from, sent] of opening.in_transit) this.send(from, sent, -1);
    const latest = [...this.first];
    this.standings = events.nodes.map((_, index) => {
      const event = events.get(index);
      const number = subjectOf(event);
      const message = number === undefined ? undefined : this.byNumber.get(number);
      this.subjects.push(message);
      if (event.event === "deliver" && latest[event.node].crashed) events.unreceived.add(index);
      if (event.event === "duplicate" && message) {
        this.add({ ...message, number: event.copy, sent: index });
      } else if (message) {
        message.ends = index;
        message.isDelivered = !events.isLoss(index);
      }
      if (events.isOnLink(index)) {
        (event.event === "tick" ? this.ticks : this.mishaps).push(index);
        return latest[event.node];
      }
      const standing = after(latest[event.node], event);
      if (message?.isToken) standing.hasToken = true;
      for (const sent of event.sends ?? []) {
        this.send(event.node, sent, index);
        if (isToken(sent.kind)) standing.hasToken = false;
      }
      this.lanes[event.node].push(index);
      latest[event.node] = standing;
      return standing;
    });
    this.kinds = [...new Set([...opening.sent.map(([kind]) => kind), ...this.sendings.keys()])];
    const roots = new Set<string | undefined>();
    for (const standing of latest) {
      for (let tree = standing.joined; tree; tree = tree.earlier) roots.add(tree.root);
    }
    this.roots = this.ids.filter((id) => roots.has(id));
    this.cuts = cuts(this);
    if (this.reachesEnd) this.strand();
    this.placeToken();
  }

  private send(from: number, { message, to, kind, body }: Sent, sent: number) {
    this.add({
      number: message,
      from,
      to,
      kind,
      body,
      sent,
      cause: sent,
      ends: this.events.length,
      isDelivered: false,
      isStranded: false,
      isToken: isToken(kind),
    });
    if (sent >= 0 && !this.sendings.get(kind)?.push(sent)) this.sendings.set(kind, [sent]);
  }

  private add(message: Message) {
    this.messages.push(message);
    this.traffic[message.from].push(message);
    if (message.to !== message.from) this.traffic[message.to].push(message);
    this.byNumber.set(message.number, message);
  }

  /** A trace need not say that a message to a node that has crashed for good is lost. */
  private strand() {
    const { events } = this;
    for (const [node, lane] of this.lanes.entries()) {
      const crash = lane.at(-1) ?? -1;
      const { crashed, down } = this.standing(node, Infinity);
      if (!crashed || down) continue;
      for (const message of this.traffic[node]) {
        if (message.to !== node || message.ends < events.length) continue;
        message.ends = Math.max(crash, message.sent);
        message.isStranded = true;
      }
    }
  }

  /** Whoever first sends the token has held it from the start. Of several, none is followed. */
  private placeToken() {
    const tokens = this.messages.filter(({ isToken, sent, cause }) => isToken && sent === cause);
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

  /** The last event of `node` that has happened, or -1. */
  lastEvent(node: number, cursor: number): number {
    const lane = this.lanes[node];
    const past = countBelow(lane, cursor);
    return past > 0 ? lane[past - 1] : -1;
  }

  standing(node: number, cursor: number): Standing {
    const event = this.lastEvent(node, cursor);
    return event < 0 ? this.first[node] : this.standings[event];
  }

  /** The cuts and partitions that are in force: at the last event's time, or else for the next event. */
  cutsAt(cursor: number): Cut[] {
    const event = this.isTimed ? Math.max(0, cursor - 1) : cursor;
    return this.cuts.filter(({ start, end }) => start <= event && event < end);
  }

  /** How often time has passed, since the very start. */
  ticksBy(cursor: number): number {
    return this.recording.opening.ticks + countBelow(this.ticks, cursor);
  }

  /** The round under way, or -1. One tick opens a round, and the next lets its messages arrive. */
  round(cursor: number): number {
    return Math.ceil(this.ticksBy(cursor) / 2) - 1;
  }

  /** The id of the neighbour at `port` of `node`. */
  idBehind(node: number, port: number): string | undefined {
    return this.ids[neighbour(this.recording.network, node, port) ?? -1];
  }

  /** The messages on their way, oldest first. */
  inTransit(cursor: number): Message[] {
    if (this.lastAsked?.cursor !== cursor) {
      const messages = [];
      for (let index = 0; index < this.messages.length; index++) {
        const message = this.messages[index];
        if (message.sent >= cursor) break;
        if (cursor <= message.ends) messages.push(message);
      }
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

/** How many of the `sorted` numbers, or of their values, are less than `limit`. */
export function countBelow(
  sorted: number[],
  limit: number,
  value?: (item: number) => number,
): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((value ? value(sorted[middle]) : sorted[middle]) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
