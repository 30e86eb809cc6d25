import type { Run } from "../model/run";
import { count } from "../model/values";
import { type Clock, SPEEDS } from "./clock";

const ICONS = {
  "First step": "M3 3h2v10H3zM13 3v10L6 8z",
  "Step back": "M11 3 5 8l6 5v-2.6L8.200 8 11 5.600z",
  Play: "M4 2v12l10-6z",
  Pause: "M4 3h3v10H4zM9 3h3v10H9z",
  "Step forward": "m5 3 6 5-6 5v-2.600L7.800 8 5 5.600z",
  "Last step": "M11 3h2v10h-2zM3 3v10l7-5z",
};

function Key({ name, onClick }: { name: keyof typeof ICONS; onClick(): void }) {
  const isMain = name === "Play" || name === "Pause";
  return (
    <button
      type="button"
      class={isMain ? "icon primary" : "icon"}
      title={name}
      aria-label={name}
      onClick={onClick}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={ICONS[name]} />
      </svg>
    </button>
  );
}

export function Controls({ run, clock }: { run: Run; clock: Clock }) {
  const { skipped, total } = run.recording;
  const length = run.events.length;
  return (
    <footer>
      <Key name="First step" onClick={() => clock.seek(0)} />
      <Key name="Step back" onClick={() => clock.step(-1)} />
      <Key name={clock.playing ? "Pause" : "Play"} onClick={clock.toggle} />
      <Key name="Step forward" onClick={() => clock.step(1)} />
      <Key name="Last step" onClick={() => clock.seek(length)} />
      <span class="scrubber">
        {run.loop !== null && (
          <span class="loop" style={{ left: `${(100 * run.loop) / length}%` }} />
        )}
        <input
          type="range"
          aria-label="Step"
          min={0}
          max={length}
          value={clock.cursor}
          onInput={(event) => clock.seek(event.currentTarget.valueAsNumber)}
        />
      </span>
      <output id="cursor">
        {count(skipped + clock.cursor)} / {count(total)}
      </output>
      <select
        aria-label="Speed"
        value={clock.speed}
        onChange={(event) => clock.setSpeed(Number(event.currentTarget.value))}
      >
        {SPEEDS.map((speed) => (
          <option key={speed} value={speed}>
            {count(speed)} steps/s
          </option>
        ))}
      </select>
    </footer>
  );
}
