// The player, on a run that the user makes up move by move.

import { useRef } from "preact/hooks";
import type { Event } from "../model/recording";
import { count, shortName } from "../model/values";
import { download } from "../player/download";
import { isSecondClick, useKeys } from "../player/keys";
import { Lines } from "../player/Notices";
import { type Live, Player } from "../player/Player";
import type { Checked, Menu } from "./api";
import { Moves } from "./Moves";
import { SetupForm } from "./SetupForm";
import { useSession } from "./session";

function verdictText({ verdict, from, states, requests, stopped, unjudged }: Checked): string {
  const searched = `${count(states)} states${requests ? `; requests per node: ${requests}` : ""}`;
  const start = from === 0 ? "the start" : `step ${count(from)}`;
  if (verdict === "violated")
    return `Some schedule from ${start} breaks a property, and is now shown (${searched}).`;
  if (stopped)
    return `Inconclusive: ${stopped} (${searched}). Make more moves first, or use jeton check.`;
  const scope = `on every schedule from ${start}, with no further fault (${searched})`;
  return unjudged.length > 0
    ? `Not judged: ${unjudged.join(", ")}. The other properties hold ${scope}.`
    : `Every property holds ${scope}.`;
}

export function Studio({ menu }: { menu: Menu }) {
  const session = useSession(menu);
  const { history, shown, check, error, news, pending } = session;
  const picker = useRef<HTMLInputElement>(null);
  useKeys({ u: () => session.undo() });

  const heading = (
    <SetupForm
      menu={menu}
      setup={history.work.setup}
      ids={shown?.run.ids}
      onChange={(setup) => session.configure(setup)}
    >
      <button type="button" disabled={history.past.length === 0} onClick={() => session.undo()}>
        Undo
      </button>
    </SetupForm>
  );
  const refusal = error && (
    <div class="notice violated" role="alert">
      <Lines text={error} />
    </div>
  );
  if (!shown)
    return (
      <>
        <header>{heading}</header>
        {refusal}
      </>
    );

  const { position, run } = shown;
  const move = (event: Event) => session.goOnFrom(run.events.length, event);
  const live: Live = {
    heading,
    notices: (cursor) => (
      <>
        {refusal}
        {news && (
          <p class="notice" role="status" id="news">
            {news}
          </p>
        )}
        {check && (check.verdict === "violated" || check.from === cursor) && (
          <p
            class={`notice ${check.unjudged.length > 0 && check.verdict === "holds" ? "unjudged" : check.verdict}`}
            id="check"
          >
            {verdictText(check)}
          </p>
        )}
      </>
    ),
    prolong() {
      const { enabled } = position;
      if (enabled.length === 0 || error || pending === "check") return false;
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
      <section
        aria-label="Moves"
        aria-busy={pending !== undefined}
        onClickCapture={(event) => isSecondClick(event) && event.stopPropagation()}
      >
        <h2>You choose what happens next</h2>
        <div class="row">
          {pending === "check" ? (
            <button type="button" class="primary" onClick={() => session.cancel()}>
              Cancel the check
            </button>
          ) : (
            <button type="button" class="primary" onClick={() => session.checkFrom(cursor)}>
              Check every schedule from here
            </button>
          )}
          <button
            type="button"
            disabled={run.events.length === 0}
            onClick={() => session.goOnFrom(0)}
          >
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
          <button type="button" onClick={() => picker.current?.click()}>
            Open trace
          </button>
          <input
            ref={picker}
            type="file"
            hidden
            onChange={async ({ currentTarget: input }) => {
              if (input.files?.[0]) await session.open(input.files[0]);
              input.value = "";
            }}
          />
        </div>
        {cursor < run.events.length ? (
          <button type="button" onClick={() => session.goOnFrom(cursor)}>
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
