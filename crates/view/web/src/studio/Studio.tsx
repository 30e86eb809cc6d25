// The player, on a run that the user makes up move by move.

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Event } from "../model/recording";
import { Run } from "../model/run";
import { count, shortName } from "../model/values";
import { download } from "../player/download";
import { useKeys } from "../player/keys";
import { type Live, Player } from "../player/Player";
import { ask, type Menu, moveOf, type Position, type Setup } from "./api";
import { Moves } from "./Moves";
import { SetupForm } from "./SetupForm";

function verdictText(
  { verdict, states, stopped }: NonNullable<Position["check"]>,
  trace: string,
): string {
  const { requests }: { requests: number | null } = JSON.parse(trace.split("\n", 1)[0]);
  const searched = `${count(states)} states${requests ? `; requests per node: ${requests}` : ""}`;
  if (verdict === "holds")
    return `Every property holds on every schedule from here, with no further fault (${searched}).`;
  if (verdict === "violated")
    return `Some schedule from here breaks a property, and is now shown (${searched}).`;
  return `Inconclusive: ${stopped} (${searched}). Make more moves first, or use jeton check.`;
}

interface Shown {
  setup: Setup;
  position: Position;
  /** The schedules before each move or check, to undo them with. */
  past: Event[][];
}

export function Studio({ menu }: { menu: Menu }) {
  // The form may hold a setup that was refused, while the run shown is of the last one accepted.
  const [form, setForm] = useState(menu.setup);
  const [shown, setShown] = useState<Shown>();
  const [error, setError] = useState("");
  const [isChecking, setChecking] = useState(false);
  const requests = useRef({ sent: 0, isPending: false }).current;
  const run = useMemo(() => shown && new Run(shown.position.recording), [shown]);

  /** Without a `past`, the run now shown is added to the present one, if the answer differs from it. */
  const send = async (action: "step" | "check", setup: Setup, moves: Event[], past?: Event[][]) => {
    const ticket = ++requests.sent;
    requests.isPending = true;
    setChecking(action === "check");
    const answer = await ask(action, setup, moves).catch((cause: Error) => cause);
    if (ticket !== requests.sent) return;
    requests.isPending = false;
    setChecking(false);
    setError(answer instanceof Error ? answer.message : "");
    if (answer instanceof Error) return;
    const left =
      run && answer.trace !== shown?.position.trace ? [run.events.first().map(moveOf)] : [];
    setForm(setup);
    setShown({ setup, position: answer, past: past ?? [...(shown?.past ?? []), ...left] });
  };
  const restart = (setup: Setup) => {
    setForm(setup);
    send("step", setup, [], []);
  };
  const go = (action: "step" | "check", moves: Event[], past?: Event[][]) => {
    if (shown && !requests.isPending) send(action, shown.setup, moves, past);
  };
  const undo = () => {
    const moves = shown?.past.at(-1);
    if (moves) go("step", moves, shown?.past.slice(0, -1));
  };
  useEffect(() => restart(menu.setup), []);
  useKeys({ u: undo });

  const heading = <SetupForm menu={menu} setup={form} onChange={restart} />;
  const refusal = error && (
    <p class="notice violated" role="alert">
      {error}
    </p>
  );
  if (!shown || !run)
    return (
      <>
        <header>{heading}</header>
        {refusal}
      </>
    );

  const { position } = shown;
  const move = (event: Event) => go("step", [...run.events.first(), event]);
  const live: Live = {
    heading,
    notices: (
      <>
        {refusal}
        {position.check && (
          <p class={`notice ${position.check.verdict}`} id="check">
            {verdictText(position.check, position.trace)}
          </p>
        )}
      </>
    ),
    prolong() {
      const { enabled } = position;
      if (enabled.length === 0 || error) return false;
      move(enabled[Math.floor(Math.random() * enabled.length)].event);
      return true;
    },
    deliver(message) {
      const found = position.enabled.find(
        ({ event }) => event.event === "deliver" && event.message === message,
      );
      if (found) move(found.event);
    },
    panel: (cursor, node) => (
      <section aria-label="Moves" aria-busy={isChecking}>
        <h2>You choose what happens next</h2>
        <div class="row">
          <button
            type="button"
            class="primary"
            disabled={isChecking}
            onClick={() => go("check", run.events.first(cursor))}
          >
            {isChecking ? "Checking…" : "Check every schedule from here"}
          </button>
          <button type="button" disabled={shown.past.length === 0} onClick={undo}>
            Undo
          </button>
          <button type="button" disabled={run.events.length === 0} onClick={() => go("step", [])}>
            Restart
          </button>
          <button
            type="button"
            onClick={() =>
              download(
                `${shortName(run.recording.algorithm)}.jsonl`,
                "application/jsonl",
                position.trace,
              )
            }
          >
            Save trace
          </button>
        </div>
        {cursor < run.events.length ? (
          <button type="button" onClick={() => go("step", run.events.first(cursor))}>
            Take over from step {count(cursor)}
          </button>
        ) : (
          <Moves run={run} position={position} node={node} onMove={move} />
        )}
      </section>
    ),
  };
  return <Player run={run} live={live} />;
}
