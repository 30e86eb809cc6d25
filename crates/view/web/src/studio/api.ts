// The studio's server, which keeps nothing: each request holds the whole scenario and schedule.

import type { Event, Point, Recording, Verdict } from "../model/recording";

export interface Drawing {
  points: Point[];
  links: [number, number][];
}

export interface Setup {
  algorithm: string;
  /** A generator's or a file's name, or a drawing. */
  network: string | Drawing;
  ids: string;
  initiators: string;
  channels: string;
  requests: string;
  layers: string;
  params: string;
}

export interface Offer {
  name: string;
  problem: string;
  summary: string;
  is_wrong: boolean;
  /** A small scenario that suits it. */
  setup: Setup;
  params: string[];
}

/** What the server writes into the page. */
export interface Menu {
  algorithms: Offer[];
  layers: string[];
  files: string[];
  setup: Setup;
}

export interface Position {
  recording: Recording;
  /** The same run as a trace file. */
  trace: string;
  /** The starts, deliveries, calls and timers that are possible, and whether fairness demands each. */
  enabled: { event: Event; due: boolean }[];
  /** A loss for each message in transit. */
  losses: Event[];
  check?: { verdict: Verdict; states: number; stopped: string | null };
}

/** `event` without what it did, which the server works out. */
export const moveOf = ({ state, sends, indications, ...move }: Event): Event => move;

export async function ask(
  action: "step" | "check",
  setup: Setup,
  events: Event[],
): Promise<Position> {
  const response = await fetch(`/${action}${location.search}`, {
    method: "POST",
    body: JSON.stringify({ setup, moves: events.map(moveOf) }),
  }).catch(() => {
    throw new Error("the studio does not answer; start it again with jeton studio");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
