// Keeping the user's work and the server's answer to it in step.

import { useEffect, useState } from "preact/hooks";
import type { Event } from "../model/recording";
import { Run } from "../model/run";
import { count, shortName } from "../model/values";
import {
  ask,
  type Checked,
  type Menu,
  moveOf,
  type Position,
  readTrace,
  type Setup,
  type Work,
} from "./api";
import { advanced, type History, isSame, recall, store, undone } from "./history";

/** How often the watched file is looked at. */
const WATCH_MS = 1000;

const failure = (cause: Error) => cause;

export class Session {
  history: History;
  /** The run of the work; none while the server refuses that. */
  shown?: { position: Position; run: Run };
  /** The last check, until the work or the code changes. */
  check: Checked | null = null;
  error = "";
  /** What has become of the work without the user's asking. */
  news = "";
  pending?: "step" | "check";
  /** Counts the requests, so that the answer to an abandoned one is ignored. */
  private ticket = 0;
  private version?: string;

  constructor(
    private readonly menu: Menu,
    private readonly redraw: () => void,
  ) {
    const work = { setup: menu.setup, moves: [], loop: null };
    this.history = recall("history") ?? { work, past: [] };
  }

  /** Acts on the server's answer, unless another request has been made since. */
  private async send(
    action: "step" | "check",
    work: Work,
    onAnswer: (answer: Position) => void,
    onRefusal?: () => void,
  ) {
    this.cancel();
    const ticket = ++this.ticket;
    this.pending = action;
    this.redraw();
    const answer = await ask(action, work).catch(failure);
    if (ticket !== this.ticket) return;
    this.pending = undefined;
    this.error = answer instanceof Error ? answer.message : "";
    this.news = "";
    if (answer instanceof Error) onRefusal?.();
    else onAnswer(answer);
    this.redraw();
  }

  private keep(history: History) {
    this.history = history;
    if (!store("history", history)) store("history", { ...history, past: [] });
  }

  /** Shows `position`, the answer to `asked`, and returns the work that it stands for. */
  private show(position: Position, asked: Work, isReloaded = false): Work {
    const { recording, cut, version } = position;
    const run = new Run(recording);
    const hasChanged = isReloaded || (this.version !== undefined && this.version !== version);
    const { length } = asked.moves;
    this.news = [
      hasChanged && `${shortName(this.menu.watched ?? "")} has changed, and was loaded again.`,
      hasChanged && !cut && length > 0 && "Every move still applies.",
      cut && `Only ${count(cut.kept)} of ${count(length)} moves still apply: ${cut.cause}.`,
    ]
      .filter(Boolean)
      .join(" ");
    this.version = version;
    this.shown = { position, run };
    this.check = position.check;
    return { ...asked, moves: run.events.first().map(moveOf), loop: recording.loop };
  }

  /** Goes to the work of `history`, even if the server refuses it. Moves that no longer apply are kept. */
  restore(history = this.history, isReloaded = false) {
    this.keep(history);
    this.check = null;
    const hide = () => {
      this.shown = undefined;
    };
    const show = (answer: Position) => this.show(answer, history.work, isReloaded);
    return this.send("step", history.work, show, hide);
  }

  /** Goes to `work`, unless the server refuses it. */
  private attempt(work: Work) {
    this.send("step", work, (answer) => this.adopt(answer, work));
  }

  private adopt(answer: Position, asked: Work) {
    this.keep(advanced(this.history, this.show(answer, asked)));
  }

  /** The first so many moves of the run shown, and then `more`. */
  private upTo(cursor: number, more: Event[] = []): Work {
    const made = this.shown?.run.events.first(cursor) ?? [];
    return { ...this.history.work, moves: [...made, ...more].map(moveOf), loop: null };
  }

  goOnFrom(cursor: number, ...more: Event[]) {
    if (this.pending !== "step") this.attempt(this.upTo(cursor, more));
  }

  /** The moves are kept for the same algorithm on the same network. */
  configure(setup: Setup) {
    const { work } = this.history;
    const isAlike =
      setup.algorithm === work.setup.algorithm && isSame(setup.network, work.setup.network);
    const next = isAlike ? { ...work, setup } : { setup, moves: [], loop: null };
    this.restore(advanced(this.history, next));
  }

  /** Cuts these nodes off from the others, for the moves to come. */
  cutOff(apart: number[]) {
    if (this.pending) return;
    this.keep(advanced(this.history, { ...this.history.work, apart }));
    this.redraw();
  }

  undo() {
    if (this.history.past.length > 0) this.restore(undone(this.history));
  }

  async open(file: File) {
    const work = await readTrace(await file.text(), this.menu).catch(failure);
    if (!(work instanceof Error)) return this.attempt(work);
    this.error = `${file.name}: ${work.message}`;
    this.redraw();
  }

  checkFrom(cursor: number) {
    if (this.pending) return;
    const work = this.upTo(cursor);
    this.check = null;
    this.send("check", work, (answer) => {
      // With nothing new to show, the steps after the cursor stay.
      const isAsShown = answer.version === this.version && !answer.cut;
      if (isAsShown && answer.check?.verdict !== "violated") this.check = answer.check;
      else this.adopt(answer, work);
    });
  }

  /** Stops the check that is running, if one is. */
  cancel() {
    if (this.pending !== "check") return;
    this.ticket++;
    this.pending = undefined;
    this.news = "The check was cancelled.";
    ask("cancel", null).catch(failure);
    this.redraw();
  }

  /** Makes the moves again whenever the watched file has changed. */
  async watch() {
    const ticket = this.ticket;
    const version = document.hidden
      ? this.version
      : await ask("version", null).catch(() => this.version);
    if (version !== this.version && ticket === this.ticket && this.pending !== "step") {
      const isReloaded = this.version !== undefined;
      this.version = version;
      await this.restore(this.history, isReloaded);
    }
    setTimeout(() => this.watch(), WATCH_MS);
  }
}

export function useSession(menu: Menu): Session {
  const [, setFrame] = useState(0);
  const [session] = useState(() => new Session(menu, () => setFrame((frame) => frame + 1)));
  useEffect(() => {
    session.restore().then(() => {
      if (menu.watched) session.watch();
    });
  }, []);
  return session;
}
