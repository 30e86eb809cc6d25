// The player, on a run that the user makes up move by move.

import { useRef } from "preact/hooks";
import type { Event } from "../model/recording";
import { subjectOf } from "../model/run";
import { count, shortName } from "../model/values";
import { download } from "../player/download";
import { isSecondClick, useKeys } from "../player/keys";
import { Lines } from "../player/Notices";
import { type Live, Player } from "../player/Player";
import type { Checked, Menu } from "./api";
import { Moves } from "./Moves";
import { offers } from "./offers";
import { SetupForm } from "./SetupForm";
import { useSession } from "./session";

function verdictText(checked: Checked, isCutOff: boolean): string {
  const { verdict, from, states, requests, params, stopped, unjudged, left_out, unreached } =
    checked;
  const searched = [
    `${count(states)} states`,
    requests && `requests per node: ${requests}`,
    Object.entries(params)
      .map((param) => param.join("="))
      .join(" "),
    left_out && `steps beyond the algorithm's assumptions, left out: ${count(left_out)}`,
  ]
    .filter(Boolean)
    .join("; ");
  const start = from === 0 ? "the start" : `step ${count(from)}`;
  const faults = `with ${isCutOff ? "every link healed and " : ""}no further fault`;
  if (unreached)
    return `“${unreached.property}” comes true on no schedule from ${start}, ${faults} (${searched}).`;
  if (verdict === "violated")
    return `Some schedule from ${start} breaks a property, and is now shown (${searched}).`;
  if (stopped)
    return `Inconclusive: ${stopped} (${searched}). Make more moves first, or use jeton check.`;
  const scope = `on every schedule from ${start}, ${faults} (${searched})`;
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
  const possible = offers(run, position);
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
            {verdictText(check, run.cutsAt(check.from).length > 0)}
          </p>
        )}
      </>
    ),
    prolong() {
      const { usual } = possible;
      if (usual.length === 0 || error || pending === "check") return false;
      move(usual[Math.floor(Math.random() * usual.length)]);
      return true;
    },
    deliver(message) {
      const found = possible.usual.find((event) => subjectOf(event) === message);
      if (found) move(found);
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
          <Moves
            run={run}
            offers={possible}
            node={node}
            onMove={move}
            onCut={(nodes) => session.cutOff(nodes)}
          />
        )}
      </section>
    ),
  };
  return <Player run={run} live={live} />;
}
