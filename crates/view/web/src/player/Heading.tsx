// What is shown, and the help.

import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import type { Run } from "../model/run";
import { shortName } from "../model/values";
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
  ["f", "fill the window with the network, then the diagram"],
  ["Esc", "clear the selection, and show everything"],
  ["t", "light or dark"],
];

const MARKS = [
  ["crown", "the leader"],
  ["diamond", "the token"],
  ["gold ring or bar", "in the critical section"],
  ["thick arrow", "to the parent; dashed until it is final"],
  ["double outline", "halted"],
  ["cross", "crashed, or lost"],
  ["dashed red outline, or a gap", "down, until it restarts"],
  ["dashed red link", "loses every message"],
  ["pale red period", "a cut or a partition is in force"],
  ["question mark", "suspects the neighbour at the far end"],
  ["loop or arch", "a message to oneself"],
  ["red ring or band", "named in the violation"],
  ["round event", "a delivery"],
  ["square event", "a start, a call, a timer or a round"],
  ["triangle", "a restart"],
];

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
          <h1>{[shortName(algorithm), ...layers].join(" with ")}</h1>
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
