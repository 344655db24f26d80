/** The connected model: its run, its words as they arrive, and what can be asked of it. */

import { button, draft, fill, h, whenChanged } from "./dom";
import type { Habits, Kernel, Words } from "./model";
import type { Stage } from "./stage";
import { startCell } from "./writing";

class Draft {
  private about = h("b");
  private aside = h("p", { class: "stn-aside", dir: "auto" });
  private text = h("div");
  private body = h("div", { class: "stn-stream" }, h("div", {}, this.aside, this.text));
  readonly el = h("div", { class: "stn-draft" }, this.about, this.body);

  draw = whenChanged(({ about, status, reasoning, html }: Words) => {
    this.about.textContent = about;
    this.aside.textContent = status || (reasoning && `Reasoning: ${reasoning}`);
    if (!(status || reasoning || html)) this.aside.textContent = "Waiting for its first words…";
    this.aside.classList.toggle("stn-trouble", status !== "");
    this.text.innerHTML = html; // built by the kernel, with raw HTML left as text
  });
}

export class RunBar {
  private message = h("span", { class: "stn-grow", role: "status" });
  private spent = h("small");
  private advice = h("small", {}, "To stop, interrupt the cell.");
  private action = button("", () => {
    if (this.kernel.panel.run?.state === "running") this.kernel.stop();
    else void this.kernel.ask("resume");
  });
  private bar = h(
    "div",
    { class: "stn-bar stn-run" },
    h("i", { class: "stn-lamp" }),
    this.message,
    this.spent,
    this.advice,
    this.action,
  );
  private drafts: Draft[] = [];
  private writing = h("div", { class: "stn-drafts", role: "log", "aria-live": "off" });
  // The words come under the bar, so that Stop stays where it is as they grow.
  readonly el = h("div", {}, this.bar, this.writing);

  private state = "";

  constructor(
    private kernel: Kernel,
    private habits: Habits,
  ) {}

  /** As the tree grows, it would push this below the fold. That lasts until the person scrolls. */
  stayInView(): void {
    const [before, state] = [this.state, this.kernel.panel.run?.state ?? ""];
    this.state = state;
    if (!(this.habits.isFollowing && [before, state].includes("running"))) return;
    const next = this.el.nextElementSibling as HTMLElement; // a test to read, if one has come
    (next.hidden ? this.el : next).scrollIntoView({ block: "nearest" });
  }

  update(): void {
    const { run } = this.kernel.panel;
    this.el.hidden = !run;
    if (!run) return;
    this.bar.dataset.state = run.state;
    if (this.message.textContent !== run.message) this.message.textContent = run.message;
    this.spent.textContent = run.spent;
    this.action.textContent = run.state === "running" ? "Stop" : "Resume";
    const cannotStop = run.state === "running" && !this.kernel.canStop;
    this.action.hidden = run.state === "waiting" || run.state === "done" || cannotStop;
    this.advice.hidden = !cannotStop;
    this.drawWords();
  }

  drawWords(): void {
    const isRunning = this.kernel.panel.run?.state === "running";
    const words = isRunning ? this.kernel.words : [];
    this.writing.hidden = !isRunning;
    if (words.length !== this.drafts.length) {
      this.drafts = words.map(() => new Draft());
      fill(this.writing, ...this.drafts.map(({ el }) => el));
    }
    for (const [at, each] of words.entries()) this.drafts[at]?.draw(each);
  }
}

const ERRANDS = [
  ["deepen", "Go deeper", "Work out where this leads"],
  ["more", "More options", "Add options that differ from those listed"],
  ["challenge", "Challenge", "Branch with the strongest objection"],
  ["test", "Suggest a test", "Write code that would test this. It runs only when you say so"],
  ["investigate", "Investigate", "Start a question, for the model to answer by testing hypotheses"],
  ["review", "Review the code", "Send it the code above, to find the choices made silently there"],
] as const;
const ABOUT_NO_NODE = ["investigate", "review"];

export class ErrandBar {
  private about = h("small");
  private hint: ReturnType<typeof draft>;
  private buttons = new Map<string, HTMLElement>();
  private tables = h("div", { class: "stn-row stn-tables", role: "group", hidden: "" });
  readonly el: HTMLElement;

  constructor(
    private kernel: Kernel,
    habits: Habits,
    private stage: Stage,
  ) {
    this.hint = draft(habits, "hint", "Hint (optional)", () =>
      kernel.tell("Now press what to ask for. The hint goes with it."),
    );
    for (const [act, label, title] of ERRANDS) {
      const element = button(label, () => this.begin(act));
      this.buttons.set(act, Object.assign(element, { title }));
    }
    const parts = [this.about, ...this.buttons.values(), this.hint.input, this.tables];
    this.el = h("div", { class: "stn-bar stn-errands", role: "group" }, ...parts);
  }

  update(): void {
    const { writing, model, run } = this.kernel.panel;
    this.el.hidden = !(writing && model) || run?.state === "running";
    if (!writing) return;
    this.about.textContent = writing.ref ? `Ask ${model} about ${writing.ref}` : `Ask ${model}`;
    this.el.ariaLabel = this.about.textContent;
    for (const [act, element] of this.buttons)
      element.hidden =
        act === "more" ? !writing.more : !(writing.ref || ABOUT_NO_NODE.includes(act));
  }

  /** Its first rows go to the model, so no table is given until the person names it. */
  private begin(act: string): void {
    const { tables = [] } = this.kernel.panel;
    if (!(tables.length && ["test", "investigate"].includes(act))) {
      void this.send(act, "");
      return;
    }
    const choices = [...tables, ""].map((name) =>
      button(name || "No table", () => this.send(act, name), name ? "stn-primary" : "stn-quiet"),
    );
    fill(this.tables, h("small", {}, "On which table? The model sees its first rows."), ...choices);
    this.tables.hidden = false;
    choices[0]?.focus();
  }

  private async send(act: string, table: string): Promise<void> {
    const { kernel } = this;
    const hint = this.hint.input.value;
    this.buttons.get(act)?.focus({ preventScroll: true });
    this.tables.hidden = true;
    if (act === "investigate") return startCell(kernel, act, { table });
    const restore = this.hint.take();
    await this.stage.settled; // a selection may still be on its way
    const ref = kernel.panel.writing?.ref;
    const args = act === "review" ? { hint } : { act, ref, hint, table };
    if (!(await kernel.decide(act === "review" ? act : "errand", args))) restore();
  }
}
