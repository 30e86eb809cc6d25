// What the Rust side hands to the page: the JSON form of `jeton_view::Recording`.

import type { Packed } from "./events";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type Point = [x: number, y: number];

export interface Sent {
  message: number;
  to: number;
  kind: string;
  /** What the message itself carries, and what its layers add. */
  body: { own?: Json; added?: Json[] };
}

export type Happening =
  | { event: "start" | "crash" | "outage" | "restart" | "init" | "round" | "tick" }
  | { event: "suspect" | "restore"; port: number }
  | { event: "deliver" | "drop"; port: number; message: number }
  | { event: "duplicate"; port: number; message: number; copy: number }
  | { event: "request"; request: Json }
  | { event: "timer"; timer: string };

export type Event = Happening & {
  node: number;
  time?: number;
  choices?: number[];
  sends?: Sent[];
  indications?: Json[];
  outputs?: [name: string, value: Json][];
  halted?: boolean;
  state?: Json;
};

type Sides = { rows: number; columns: number };

export interface Network {
  shape: string | { grid: Sides } | { torus: Sides };
  ids: string[];
  labels: string[] | null;
  coordinates: (Point | null)[] | null;
  /** The node behind each port; null if every node is linked to all others, in order. */
  neighbours: number[][] | null;
  weights: number[][] | null;
}

/** A node before the first event shown. */
export interface Opening {
  state: Json;
  awake: boolean;
  halted: boolean;
  crashed: boolean;
  /** Whether it has crashed and will restart. */
  down: boolean;
  /** The ports of the neighbours that it suspects. */
  suspected: number[];
  /** Its latest output of each name. */
  outputs: Record<string, Json>;
  /** Its latest request or indication of each sort, oldest first. */
  said: Json[];
}

/** One link, one way, or all between groups. The nodes that are in no group form one more. */
export type Severed = { cut: [from: number, to: number] } | { partition: number[][] };

/** Its period is in the events' times or, if they have none, counts events. */
export type Disconnection = Severed & { start: number; end: number | null };

export interface Violation {
  property: string;
  detail: string;
}

export type Verdict = "holds" | "violated" | "inconclusive" | "unjudged";

export interface Property {
  name: string;
  statement: string;
  verdict: Verdict;
  detail?: string;
  /** Why it was not judged. */
  reason?: string;
}

export interface Bound {
  measure: string;
  of: string;
  relation: string;
  formula: string;
  value: number;
  measured: number;
}

export interface Recording {
  algorithm: string;
  layers: string[];
  problem: string;
  origin: string;
  summary: string | null;
  network: Network;
  channels: "fifo" | "unordered";
  timing: "asynchronous" | "bounded" | "rounds";
  has_faults: boolean;
  disconnections: Disconnection[];
  /** What the algorithm assumes and this run does not give it. */
  broken_assumptions: string[];
  opening: {
    nodes: Opening[];
    in_transit: [from: number, Sent][];
    sent: [string, number][];
    last_delivery: number;
    ticks: number;
  };
  /** How many events of the trace come before those shown, and how many it has in all. */
  skipped: number;
  total: number;
  events: Packed;
  /** How many events of the trace come before those that repeat for ever. */
  loop: number | null;
  finish: { completed: Violation[] } | { broke: Violation } | { stopped: string };
  properties: Property[];
  bounds: Bound[];
  /** What the problem reports of a complete run, such as its leader. */
  outcome: Record<string, Json>;
  /** The test that a graded submission fails with this run. */
  failed_test: { submission: string; exercise: string; test: string; cause: string } | null;
}

export function neighbour(network: Network, node: number, port: number): number | undefined {
  if (network.neighbours) return network.neighbours[node][port];
  return port < network.ids.length - 1 ? port + Number(port >= node) : undefined;
}
