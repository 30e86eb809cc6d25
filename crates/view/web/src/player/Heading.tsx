// What is shown, how it ended, and the help.

import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import type { Run } from "../model/run";
import { count } from "../model/values";
import { useKeys } from "./keys";

const KEYS = [
  ["Space", "play or pause"],
  ["← →", "one step back or forward; ten with Shift"],
  ["PgUp PgDn", "a tenth of the run back or forward"],
  ["Home End", "the first or the last step"],
  ["− +", "slower or faster"],
  ["c", "the causal past and future of the last event"],
  ["[ ]", "inspect the previous or the next node"],
  ["1 to 9", "hide or show a kind of message"],
  ["Esc", "clear the selection"],
  ["t", "light or dark"],
];

const MARKS = [
  ["crown", "the leader"],
  ["diamond", "the token"],
  ["gold ring or bar", "in the critical section"],
  ["thick arrow", "to the parent; dashed until it is final"],
  ["double outline", "halted"],
  ["cross", "crashed, or lost"],
  ["round event", "a delivery"],
  ["square event", "a start, a call or a timer"],
];

export function violations({ recording }: Run) {
  return recording.properties.filter(({ verdict }) => verdict === "violated");
}

export function Heading({
  run,
  onTheme,
  children,
}: {
  run: Run;
  onTheme(): void;
  children?: ComponentChildren;
}) {
  const { algorithm, layers, origin, summary } = run.recording;
  const help = useRef<HTMLDialogElement>(null);
  const showHelp = () => help.current?.showModal();
  useKeys({ "?": showHelp, t: onTheme });
  const rows = (table: string[][]) => (
    <dl>
      {table.map(([term, meaning]) => [
        <dt key={term}>{term}</dt>,
        <dd key={meaning}>{meaning}</dd>,
      ])}
    </dl>
  );
  return (
    <header>
      {children ?? (
        <>
          <h1>{[algorithm, ...layers].join(" with ")}</h1>
          <p class="muted" title={origin}>
            {summary ?? origin}
          </p>
        </>
      )}
      <span class="tools">
        <button type="button" onClick={onTheme}>
          Theme
        </button>
        <button type="button" onClick={showHelp}>
          Help
        </button>
      </span>
      <dialog ref={help}>
        <h2>Keys</h2>
        {rows(KEYS)}
        <h2>Marks</h2>
        {rows(MARKS)}
        <h2>This run</h2>
        <p>{origin}</p>
        <form method="dialog">
          <button type="submit">Close</button>
        </form>
      </dialog>
    </header>
  );
}

/** The broken properties in words, and whatever part of the run is missing. */
export function Notices({ run, isLive }: { run: Run; isLive: boolean }) {
  const { skipped, total, loop, finish } = run.recording;
  const when =
    loop !== null
      ? `Steps ${count(loop + 1)} to ${count(total)} repeat for ever`
      : "broke" in finish
        ? `At step ${count(total)}`
        : `The run ends at step ${count(total)}`;
  return (
    <>
      {violations(run).map(({ name, statement, detail }) => (
        <p class="notice violated" role="alert" key={name}>
          <b>“{name}” is violated.</b> {when}: {detail}. <span class="muted">{statement}</span>
        </p>
      ))}
      {"stopped" in finish && !isLive && (
        <p class="notice">This run stops early: {finish.stopped}.</p>
      )}
      {run.events.length < total && (
        <p class="notice">
          This page holds steps {count(skipped + 1)} to {count(skipped + run.events.length)} of{" "}
          {count(total)}. For others, use <code>jeton view TRACE --window FROM..TO</code>.
        </p>
      )}
    </>
  );
}
