// The user's work and its earlier forms, which outlive a reload of the page.

import type { Setup, Work } from "./api";

/** An earlier form of the work, as it differs from the next. Whole copies would outgrow the storage. */
interface Change extends Omit<Work, "setup"> {
  setup?: Setup;
  /** How many first moves the two share. `moves` has only the earlier one's others. */
  shared: number;
}

export interface History {
  work: Work;
  past: Change[];
}

export const isSame = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/** `history` gone on to `next`, unless that is no change. */
export function advanced({ work, past }: History, next: Work): History {
  if (isSame(work, next)) return { work, past };
  const differing = work.moves.findIndex((move, index) => !isSame(move, next.moves[index]));
  const shared = differing < 0 ? work.moves.length : differing;
  const setup = isSame(work.setup, next.setup) ? undefined : work.setup;
  const change = { ...work, setup, shared, moves: work.moves.slice(shared) };
  return { work: next, past: [...past, change] };
}

/** `history` without its last change. */
export function undone({ work, past }: History): History {
  const { setup = work.setup, shared, moves, ...rest } = past[past.length - 1];
  return {
    work: { ...rest, setup, moves: [...work.moves.slice(0, shared), ...moves] },
    past: past.slice(0, -1),
  };
}

/** The address has a new token for each start of the studio, which so begins afresh. */
const keyOf = (name: string) => `${name}${location.search}`;

export const recall = <T>(name: string): T | null =>
  JSON.parse(sessionStorage.getItem(keyOf(name)) ?? "null");

/** Keeps `value` for this tab, and tells whether there was room. */
export function store(name: string, value: unknown): boolean {
  try {
    sessionStorage.setItem(keyOf(name), JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
