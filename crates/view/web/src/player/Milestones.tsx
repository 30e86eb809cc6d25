// How the logs came to be as they are.

import { useMemo } from "preact/hooks";
import { milestones } from "../model/replicas";
import { countBelow, type Run } from "../model/run";
import { count } from "../model/values";

/** How many are listed, and how many of those may still be to come. */
const [LISTED, AHEAD] = [12, 2];

interface Props {
  run: Run;
  cursor: number;
  onSeek(cursor: number): void;
}

export function Milestones({ run, cursor, onSeek }: Props) {
  const all = useMemo(() => milestones(run), [run]);
  if (all.length === 0) return null;
  const events = all.map(({ event }) => event);
  const end = Math.min(all.length, Math.max(LISTED, countBelow(events, cursor) + AHEAD));
  return (
    <section aria-label="Milestones">
      <h2>Leaders and logs, by step</h2>
      <ul class="milestones">
        {all.slice(Math.max(0, end - LISTED), end).map(({ event, text }) => (
          <li key={event} class={event < cursor ? undefined : "muted"}>
            <button
              type="button"
              aria-pressed={event === cursor - 1}
              onClick={() => onSeek(event + 1)}
            >
              {count(run.recording.skipped + event + 1)}
            </button>
            {text}
          </li>
        ))}
      </ul>
    </section>
  );
}
