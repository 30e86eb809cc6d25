// The player's place in a run, and its motion.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { clamp } from "../draw/shapes";
import type { Run } from "../model/run";

/** In events a second. */
export const SPEEDS = [0.5, 1, 2, 5, 10, 30, 100, 1000, 10000];
/** How long one step takes to show, in seconds, on a network small enough to follow it. */
const GLIDE = 0.2;

export interface Clock {
  /** How many events have happened. */
  cursor: number;
  /** Where the pictures are: ahead of the cursor in play, and catching up with it after a step. */
  position: number;
  playing: boolean;
  speed: number;
  seek(cursor: number): void;
  step(by: number): void;
  toggle(): void;
  setSpeed(speed: number): void;
}

/** A clock that goes to `opensAt` whenever the run changes. `onEnd` may prolong a live run. */
export function useClock(run: Run, opensAt: number, onEnd?: () => boolean): Clock {
  const length = run.events.length;
  const natural = SPEEDS.find((speed) => speed >= Math.max(2, run.ids.length / 8)) ?? 1000;
  const state = useRef({
    run,
    cursor: opensAt,
    position: opensAt,
    playing: false,
    speed: natural,
  }).current;
  const [, setFrame] = useState(0);
  const update = (change: Partial<typeof state>) => {
    Object.assign(state, change);
    setFrame((frame) => frame + 1);
  };
  const moveTo = (wanted: number) => {
    const cursor = clamp(wanted, 0, length);
    const glides =
      run.ids.length <= 40 &&
      Math.abs(cursor - state.position) <= 1 &&
      !matchMedia("(prefers-reduced-motion)").matches;
    return { cursor, position: glides ? Math.min(state.position, length) : cursor };
  };
  if (state.run !== run) Object.assign(state, { run, ...moveTo(opensAt) });

  const tick = useRef((_seconds: number) => {});
  useLayoutEffect(() => {
    tick.current = (seconds) => {
      const { cursor, position, playing, speed } = state;
      if (!playing || position < cursor) {
        const reach = seconds * (playing ? speed : 1 / GLIDE);
        return update({ position: clamp(cursor, position - reach, position + reach) });
      }
      if (position < length) {
        const next = Math.min(length, position + seconds * speed);
        return update({ position: next, cursor: Math.floor(next) });
      }
      if (run.loop !== null) update({ position: run.loop, cursor: run.loop });
      else if (!onEnd?.()) update({ playing: false });
    };
  });
  const isMoving = state.playing || state.position !== state.cursor;
  useEffect(() => {
    if (!isMoving) return;
    let last = performance.now();
    let frame = requestAnimationFrame(function next(now) {
      tick.current(clamp((now - last) / 1000, 0, 0.25));
      last = now;
      frame = requestAnimationFrame(next);
    });
    return () => cancelAnimationFrame(frame);
  }, [isMoving]);

  const seek = (cursor: number) => update({ playing: false, ...moveTo(cursor) });
  return {
    ...state,
    seek,
    step: (by) => seek(state.cursor + by),
    toggle() {
      if (state.playing) return seek(state.cursor);
      const rewinds = state.cursor === length && run.loop === null && !onEnd;
      update({ playing: true, ...(rewinds ? { cursor: 0, position: 0 } : {}) });
    },
    setSpeed: (speed) => update({ speed }),
  };
}
