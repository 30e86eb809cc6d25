// The studio's server, which keeps no run: each request holds the whole scenario and schedule.

import { inSteps } from "../model/cuts";
import type {
  Disconnection,
  Event,
  Point,
  Recording,
  Verdict,
  Violation,
} from "../model/recording";

export interface Drawing {
  points: Point[];
  /** A link without a weight weighs 1. */
  links: { ends: [number, number]; weight?: number }[];
}

export interface Setup {
  algorithm: string;
  /** A generator's or a file's name, a drawing, or the first line of a trace. */
  network: string | Drawing | { header: string };
  ids: string;
  initiators: string;
  channels: string;
  timing: string;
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
  /** The files of the user's own algorithm and properties, which may change at any time. */
  watched: string[];
  max_moves: number;
}

/** All that the user has made. */
export interface Work {
  setup: Setup;
  moves: Event[];
  /** How many moves come before those that repeat for ever. */
  loop: number | null;
  /** Their periods count moves. */
  disconnections: Disconnection[];
}

export const newWork = (setup: Setup): Work => ({
  setup,
  moves: [],
  loop: null,
  disconnections: [],
});

export interface Checked {
  verdict: Verdict;
  /** How many moves it started from. */
  from: number;
  states: number;
  requests: number | null;
  /** With the defaults, which keep a check small. */
  params: Record<string, string>;
  stopped: string | null;
  /** The properties that it could not judge. */
  unjudged: string[];
  /** How many steps it did not take, since they fail an assumption of the algorithm. */
  left_out: number;
  /** A state that should be reachable, and is not. */
  unreached: Violation | null;
}

export interface Position {
  recording: Recording;
  /** The same run as a trace file. */
  trace: string;
  /** Every event that is possible, faults included, and whether fairness demands each. */
  enabled: { event: Event; due: boolean }[];
  /** How many of the moves could be made, and why the next could not, if one could not. */
  shortfall: { kept: number; cause: string } | null;
  /** It changes with the watched files and their modules. */
  version: string;
  check: Checked | null;
}

interface Calls {
  step: [Work, Position];
  check: [Work, Position];
  cancel: [null, null];
  version: [null, string];
  /** From the first line of a trace. */
  setup: [string, Setup];
}

/** `event` without what it did, which the server works out. */
export const moveOf = ({
  state,
  sends,
  indications,
  outputs,
  halted,
  time,
  ...move
}: Event): Event => move;

/** The server that this page came from has ended, so nothing is wrong with what was asked. */
export class Gone extends Error {
  message = "the studio has ended; save the trace, and open it in a new jeton studio";
}

export async function ask<A extends keyof Calls>(
  action: A,
  body: Calls[A][0],
): Promise<Calls[A][1]> {
  // The address is relative, since an editor may forward the port under a path of its own.
  const response = await fetch(`${action}${location.search}`, {
    method: "POST",
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Gone();
  });
  // A later studio on the same port has another token.
  if (response.status === 403) throw new Gone();
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** The run in the text of a trace. */
export async function readTrace(text: string, { max_moves }: Menu): Promise<Work> {
  const [header = "", ...lines] = text.split("\n").filter((line) => line.trim());
  const work = newWork(await ask("setup", header));
  const { disconnections = [] } = JSON.parse(header);
  const times: number[] = [];
  for (const [index, text] of lines.entries()) {
    let line: Event | { loop: number } | { end: unknown };
    try {
      line = JSON.parse(text);
      if ("time" in line) times.push(line.time ?? 0);
    } catch {
      throw new Error(`line ${index + 2} of the trace is damaged`);
    }
    if ("end" in line) {
      work.disconnections = times.length > 0 ? inSteps(disconnections, times) : disconnections;
      return work;
    }
    if ("loop" in line) work.loop = line.loop;
    else if (work.moves.push(moveOf(line)) > max_moves)
      throw new Error(`the studio takes at most ${max_moves} steps; watch this with jeton view`);
  }
  throw new Error("the trace is cut off: its end is missing");
}
