import { useMemo } from "preact/hooks";
import { spellCut } from "../model/cuts";
import { conditions, outcome, violations } from "../model/judgement";
import type { Run } from "../model/run";
import { clip, count } from "../model/values";

/** A sentence, and any further lines, such as a traceback, as they were written. */
export function Lines({ text }: { text: string }) {
  const [first, ...rest] = text.split("\n");
  return (
    <>
      {/[.:?!]$/.test(first) ? first : `${first}.`}
      {rest.length > 0 && <pre>{rest.join("\n")}</pre>}
    </>
  );
}

function Outcome({ run }: { run: Run }) {
  const [sentences, figures] = outcome(run);
  if (!sentences && figures.length === 0) return null;
  return (
    <p class="notice holds" id="outcome">
      <b>{sentences}</b> <span class="muted">{figures.join(" · ")}</span>
    </p>
  );
}

interface Props {
  run: Run;
  isLive: boolean;
  cursor: number;
}

/** What the run broke or achieved, and whatever part of it is missing. */
export function Notices({ run, isLive, cursor }: Props) {
  const { skipped, total, loop, finish, failed_test, broken_assumptions } = run.recording;
  const broken = violations(run);
  const isAtEnd = cursor > 0 && cursor === run.events.length;
  const cuts = run.recording.disconnections.length > 0 ? run.cutsAt(cursor) : [];
  const given = useMemo(() => conditions(run), [run]);
  const when =
    loop !== null
      ? `Steps ${count(loop + 1)} to ${count(total)} repeat for ever`
      : "broke" in finish
        ? `At step ${count(total)}`
        : `The run ends at step ${count(total)}`;
  return (
    <>
      {failed_test && (
        <div class="notice violated" role="alert">
          <b>
            {failed_test.submission} fails “{failed_test.exercise}”
          </b>
          , in the test <code>{failed_test.test}</code>: {failed_test.cause.split("\n", 1)[0]}.
        </div>
      )}
      {broken.map(({ name, statement, detail = "" }) => (
        <div class="notice violated" role="alert" key={name}>
          <b>“{name}” is violated.</b> {when}: <Lines text={detail} />{" "}
          {statement && <span class="muted">Required: {statement}</span>}
        </div>
      ))}
      {broken.length > 0 && (
        <p class="notice" id="conditions">
          This run has {given}.
          {broken_assumptions.length > 0 && (
            <b> The algorithm assumes {broken_assumptions.join(" and ")}.</b>
          )}
        </p>
      )}
      {isAtEnd && run.reachesEnd && broken.length === 0 && !failed_test && <Outcome run={run} />}
      {cuts.length > 0 && (
        <p class="notice" id="cuts">
          In force: {clip(cuts.map((cut) => spellCut(cut, run.ids)).join("; "), 300)}.
        </p>
      )}
      {"stopped" in finish && !isLive && run.reachesEnd && (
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
