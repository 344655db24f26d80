/** Watched agents: who is waiting, which one is on show, and a note for it. */

import { arrange, button, draft, fill, h, whenChanged } from "./dom";
import type { Agents, Habits, Kernel } from "./model";

const UNTOUCHED = 30_000; // milliseconds, after which nobody is taken to be reading

function span(seconds: number): string {
  return seconds < 60 ? `${Math.floor(Math.max(seconds, 0))} s` : `${Math.floor(seconds / 60)} min`;
}

/** Every question that a live agent waits on. It comes last, so a new row moves no button. */
export class Inbox {
  private heading = h("b");
  readonly el = h("div", { class: "stn-inbox", role: "group", "aria-label": "Inbox" });
  private rows = new Map<string, HTMLElement>();
  private known: Agents | undefined;
  private heard = 0;

  constructor(
    private kernel: Kernel,
    private habits: Habits,
    private host: HTMLElement,
    signal: AbortSignal,
  ) {
    const touch = () => {
      habits.touched = Date.now();
    };
    for (const type of ["pointermove", "pointerdown", "keydown", "wheel"])
      host.addEventListener(type, touch, { capture: true, passive: true, signal });
    const timer = setInterval(() => this.tick(), 1000);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  update(): void {
    const { agent, session } = this.kernel.panel;
    if (agent !== this.known) [this.known, this.heard] = [agent, Date.now()];
    const asking = agent?.watching ? agent.inbox : [];
    this.el.hidden = !asking.length;
    const live = asking.filter(({ isGone }) => !isGone).length;
    this.heading.textContent = live ? `${live} waiting for you` : "Nobody is waiting now";
    const waited = (Date.now() - this.heard) / 1000;
    const rows = asking.map(({ id, who, text, seconds, isGone }): [string, HTMLElement] => {
      const row = this.rows.get(id) ?? this.row(id);
      row.ariaCurrent = String(id === session);
      row.classList.toggle("stn-gone", isGone);
      const since = `${id === session ? "on show · " : ""}${span(seconds + waited)}`;
      const words = [who, text, isGone ? "gone, with no pick" : since];
      for (const [at, part] of [...row.children].entries())
        if (part.textContent !== words[at]) part.textContent = words[at] ?? "";
      return [id, row];
    });
    this.rows = new Map(rows);
    arrange(this.el, [this.heading, ...this.rows.values()]);
  }

  private row(id: string): HTMLElement {
    const row = button("", () => this.kernel.ask("switch", { id, pin: false }), "stn-asking");
    return fill(row, h("b", { dir: "auto" }), h("span", { dir: "auto" }), h("small"));
  }

  /** Goes on from a session that is over, unless a person may be reading or typing there. */
  private tick(): void {
    if (!this.known) return;
    this.update();
    const { next } = this.known;
    if (!next || Date.now() < this.heard + next.after * 1000) return;
    const isTyped = [...this.host.querySelectorAll<HTMLInputElement>("input[type=text]")].some(
      (input) => input.value,
    );
    const isRead = Date.now() < this.habits.touched + UNTOUCHED || this.host.matches(":hover");
    if (isTyped || isRead) return;
    this.known.next = null;
    void this.kernel.ask("switch", { id: next.id, unasked: true });
  }
}

export class AgentBar {
  private sessions = h("select", { "aria-label": "Agent session" });
  private status = h("small", { role: "status" });
  private send = button("Send", () => this.say(), "stn-primary");
  private note: ReturnType<typeof draft> | undefined;
  private session = "";
  readonly el = h("div", { class: "stn-bar stn-agent" });

  constructor(
    private kernel: Kernel,
    private habits: Habits,
  ) {
    this.sessions.onchange = () => kernel.ask("switch", { id: this.sessions.value, pin: true });
  }

  update(): void {
    const { agent, session } = this.kernel.panel;
    this.el.hidden = !agent;
    if (!agent) return;
    if (session !== this.session || !this.note) {
      // A half-typed note stays with the session that it was begun on.
      this.note = draft(this.habits, `${session} note`, "A note for the agent", () => this.say());
      this.session = session;
    }
    arrange(this.el, [this.sessions, this.note.input, this.send, this.status]);
    const isOver = agent.state === "done" || agent.state === "gone";
    this.note.input.placeholder = `A note for ${agent.who ?? "the agent"}`;
    this.send.disabled = isOver || !agent.who;
    this.sessions.hidden = !agent.sessions.length;
    if (document.activeElement !== this.sessions || !this.sessions.options.length)
      this.drawSessions(agent.sessions); // or its open list would change under the pointer
    this.sessions.value = session;
    this.status.textContent = statusOf(agent, isOver);
  }

  private drawSessions = whenChanged((sessions: [string, string][]) => {
    fill(this.sessions, ...sessions.map(([value, label]) => h("option", { value }, label)));
  });

  private async say(): Promise<void> {
    const text = this.note?.input.value ?? "";
    const restore = text.trim() ? this.note?.take() : undefined;
    if (restore && (await this.kernel.ask("say", { text })) === undefined) restore();
  }
}

function statusOf({ watching, who, state, unheard }: Agents, isOver: boolean): string {
  if (!watching) return "No longer watching.";
  if (!who) return "No agent is thinking yet. Its tree will appear here.";
  if (!isOver) return unheard ? `Goes with the next reply to ${who}: ${unheard}` : "";
  const end = `${who} has ${state === "done" ? "concluded" : "gone"}`;
  return unheard ? `${end}, and never got this: ${unheard}` : `${end}, and hears no more.`;
}
