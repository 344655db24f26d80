/** What is going on: a watched agent, or what Undo has just done. */

import { button, draft, fill, h, whenChanged } from "./dom";
import type { Habits, Kernel } from "./model";

export class AgentBar {
  private sessions = h("select", { "aria-label": "Agent session" });
  private status = h("small");
  private note: ReturnType<typeof draft>;
  readonly el: HTMLElement;

  constructor(
    private kernel: Kernel,
    habits: Habits,
  ) {
    this.note = draft(habits, "note", "A note for the agent", () => this.say());
    this.sessions.onchange = () => kernel.ask("switch", { id: this.sessions.value });
    const send = button("Send", () => this.say(), "stn-primary");
    const parts = [this.sessions, this.note.input, send, this.status];
    this.el = h("div", { class: "stn-bar stn-agent" }, ...parts);
  }

  update(): void {
    const { agent, notes } = this.kernel.panel;
    this.el.hidden = !agent;
    if (!agent) return;
    this.drawSessions(agent.sessions);
    this.sessions.value = agent.pinned;
    const unread = notes.filter(Boolean).join(" · ");
    let status = unread && `Goes with the agent's next reply: ${unread}`;
    if (!agent.sessions.length) status = "No agent is thinking yet. Its tree will appear here.";
    if (!agent.watching) status = "No longer watching.";
    this.status.textContent = status;
  }

  private drawSessions = whenChanged((sessions: [string, string][]) => {
    const all = [["", "Follow the latest session"], ...sessions];
    fill(this.sessions, ...all.map(([value = "", label]) => h("option", { value }, label)));
  });

  private async say(): Promise<void> {
    const sent = await this.kernel.ask("say", { text: this.note.input.value });
    if (sent !== undefined) this.note.clear();
  }
}

export class UndoBar {
  private message = h("span", { class: "stn-grow", role: "status", dir: "auto" });
  private offer = button("", () => this.kernel.decide("accept"));
  readonly el = h("div", { class: "stn-bar stn-undone" }, this.message, this.offer);

  constructor(private kernel: Kernel) {}

  update(): void {
    const { undone } = this.kernel.panel;
    this.el.hidden = !undone;
    this.message.textContent = undone?.message ?? "";
    this.offer.textContent = undone?.offer ?? "";
    this.offer.hidden = !undone?.offer;
  }
}

/** Where there is no companion to mark a cell, what is wrong with it is said here. */
export class ProblemBar {
  readonly el = h("div", { class: "stn-problems", role: "status" });

  constructor(private kernel: Kernel) {}

  update(): void {
    this.draw(this.kernel.panel.problems ?? []);
  }

  private draw = whenChanged((problems: string[]) => {
    this.el.hidden = !problems.length;
    fill(this.el, ...problems.map((text) => h("p", { class: "stn-notice stn-problem" }, text)));
  });
}
