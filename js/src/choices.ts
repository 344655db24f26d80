/** A button for each proposal, with a reason and an option of one's own. */

import { button, draft, fill, h, icon, rich, whenChanged } from "./dom";
import type { Habits, Kernel, Option, Question } from "./model";
import { Readers } from "./readers";

/** The map puts `el` under its question. The cards take `options`, and leave the rest below. */
export class Ballot {
  readonly el = h("div", { class: "stn-ballot" });
  readonly options = h("div", { class: "stn-options", role: "group" });
  readonly choices = new Map<string, HTMLElement>();
  private heading = h("p", { class: "stn-ask" });
  private scale = h("small");
  private verdict = h("p", { class: "stn-verdict" });
  private reason: ReturnType<typeof draft>;
  private own: ReturnType<typeof draft>;
  private row: HTMLElement;
  private ownRow: HTMLElement;
  private outdated = h("p", { class: "stn-outdated" });
  private confirm = button("Confirm", () =>
    this.reason.input.value.trim() // to pick it again clears the mark too, with a new reason
      ? this.explain()
      : this.kernel.decide("confirm", { ref: this.question.ref }),
  );
  private renamed = h("p", { class: "stn-outdated" });
  private readers: Readers;
  private earlier = h("p", { class: "stn-earlier" });
  private waive = button("You decide", () => this.kernel.ask("waive", { ref: this.question.ref }));

  constructor(
    private kernel: Kernel,
    habits: Habits,
    key: string,
    public question: Question,
    private look: (ref: string) => void,
  ) {
    this.readers = new Readers(kernel);
    this.reason = draft(habits, `${key} reason`, "Reason (optional)", () => this.explain());
    this.own = draft(habits, `${key} own`, "Your own option", () => this.offer());
    const add = button("Add and pick", () => this.offer(), "stn-primary");
    this.ownRow = h("div", { class: "stn-row" }, this.own.input, add);
    this.ownRow.hidden = !this.own.input.value;
    const none = button("None of these", () => {
      this.ownRow.hidden = !this.ownRow.hidden;
      this.own.input.focus();
    });
    this.waive.title = "Let the agent choose";
    this.row = h("div", { class: "stn-row" }, this.reason.input, none, this.waive);
    fill(
      this.el,
      this.heading,
      this.options,
      this.scale,
      this.verdict,
      this.outdated,
      this.renamed,
      this.earlier,
      this.readers.el,
      this.row,
      this.ownRow,
    );
  }

  draw(question: Question): void {
    const { agent } = this.kernel.panel;
    const { ref, text, verdict, reason, picks } = question;
    this.question = question;
    this.options.setAttribute("aria-label", `Proposals of thought ${ref}`);
    const isTooLate = agent?.state === "done" || agent?.state === "gone";
    const isOver = verdict || question.isLeftBehind || isTooLate;
    this.options.classList.toggle("stn-decided", Boolean(isOver));
    this.row.hidden = isTooLate;
    const lead = h("b", {}, isOver ? `Thought ${ref}` : `Your pick for ${ref}`);
    let advice = verdict ? text : "Give a reason if you like, then click an option above.";
    if (question.isLeftBehind) advice = "This was asked under an option that is no longer picked.";
    if (isTooLate && !verdict) advice = "Its agent no longer waits for a pick.";
    fill(this.heading, lead, h("span", { dir: "auto" }, advice));
    Object.assign(this.scale, { hidden: !question.scale, textContent: question.scale });
    this.verdict.hidden = !verdict;
    this.verdict.textContent = `${verdict}${question.isNone ? " (none of them)" : ""}${reason && `: ${reason}`}`;
    this.outdated.hidden = !question.outdated;
    if (this.outdated.firstChild?.textContent !== question.outdated)
      fill(this.outdated, question.outdated, this.confirm);
    this.waive.hidden = agent?.asks !== ref;
    this.drawRenamed(question.renamed);
    this.drawEarlier(question.earlier);
    this.readers.draw(question.readers);
    this.drawOptions(question.options);
    for (const [option, { firstElementChild }] of this.choices) {
      firstElementChild?.setAttribute("aria-pressed", String(picks.includes(option)));
    }
  }

  /** Takes its options back from the cards. */
  gather(): void {
    if (this.options.parentNode !== this.el) this.heading.after(this.options);
  }

  private drawRenamed = whenChanged((renamed: Question["renamed"]) => {
    this.renamed.hidden = !renamed;
    if (!renamed) return;
    const keep = button(`Keep it as ${renamed.label}`, () =>
      this.kernel.decide("keep", { ref: this.question.ref }),
    );
    fill(this.renamed, `${renamed.said}.`, keep);
  });

  private drawEarlier = whenChanged((earlier: Question["earlier"]) => {
    this.earlier.hidden = !earlier;
    if (!earlier) return;
    const { labels, question, reason, refs } = earlier;
    const again = refs.length > 0 && button("Pick it here too", () => this.pick(refs, reason));
    fill(this.earlier, `For “${question}” you picked ${labels}${reason && `: ${reason}`}`, again);
  });

  private drawOptions = whenChanged((options: Option[]) => {
    const longest = Math.max(
      ...options.map((option) => option.text.length + option.score.length * 1.5),
    );
    const isWordy = longest > 12 || options.some((option) => option.outcome || option.numbers);
    const least = options.some((option) => option.score) ? 180 : 120;
    const column = longest >= 100 ? 640 : longest > 55 ? 340 : isWordy ? 250 : least;
    this.options.style.setProperty("--column", `${column}px`);
    this.choices.clear();
    for (const option of options) {
      const look = icon("more", `Select ${option.ref} without picking it`, () =>
        this.look(option.ref),
      );
      const attributes = { class: "stn-choice", "data-option": option.ref };
      this.choices.set(option.ref, h("div", attributes, this.button(option), look));
    }
    fill(this.options, ...this.choices.values());
  });

  private button({ ref, html, score, numbers, outcome }: Option): HTMLElement {
    const whatIf =
      outcome && h("small", { class: "stn-numbers", "data-tone": outcome.tone }, outcome.text);
    const element = h(
      "button",
      { type: "button", class: "stn-option", title: "Pick this. Shift-click picks several." },
      h("small", { "aria-hidden": "true" }, ref),
      h(
        "span",
        {},
        rich("", html),
        numbers && h("small", { class: "stn-numbers" }, numbers),
        whatIf,
      ),
      score && h("em", {}, ` ${score}`),
    );
    element.onclick = (event) => {
      const { picks } = this.question;
      const others = picks.filter((pick) => pick !== ref);
      const mayGo = others.length > 0 || this.question.readers.length > 0; // code can take none
      const toggled = mayGo && picks.includes(ref) ? others : [...others, ref];
      void this.pick(event.shiftKey ? toggled : [ref]);
    };
    return element;
  }

  async pick(refs: string[], reason = this.reason.input.value): Promise<boolean> {
    const options = refs.map((ref) => this.question.options.find((option) => option.ref === ref));
    const restore = this.reason.take();
    const done = await this.kernel.decide("pick", { options, reason, ref: this.question.ref });
    if (!done) restore();
    return done;
  }

  private explain(): void {
    if (this.question.verdict) void this.pick(this.question.picks);
    else this.kernel.tell("Now press an option. The reason goes with it.");
  }

  private async offer(): Promise<void> {
    const [text, reason] = [this.own.input.value, this.reason.input.value];
    const taken = [this.own.take(), this.reason.take()];
    if (!(await this.kernel.decide("offer", { ref: this.question.ref, text, reason }))) {
      for (const restore of taken) restore();
      return;
    }
    this.reason.input.focus({ preventScroll: true });
    this.ownRow.hidden = true;
  }
}

export class Choices {
  readonly el = h("div", { class: "stn-choices" });
  private ballots = new Map<string, Ballot>();

  constructor(
    private kernel: Kernel,
    private habits: Habits,
    private look: (ref: string) => void,
  ) {}

  get all(): Ballot[] {
    return [...this.ballots.values()].sort((a, b) => +a.question.ref - +b.question.ref);
  }

  /** As a press of that option's button, so a typed reason goes with it. */
  async pick(ref: string): Promise<boolean> {
    const holds = ({ question }: Ballot) => question.options.some((option) => option.ref === ref);
    return [...this.ballots.values()].find(holds)?.pick([ref]) ?? false;
  }

  update(): void {
    const { session, questions } = this.kernel.panel;
    const wanted = new Map(questions.map((question) => [`${session} ${question.ref}`, question]));
    for (const [key, ballot] of this.ballots) {
      if (wanted.has(key)) continue;
      ballot.el.remove();
      ballot.options.remove();
      this.ballots.delete(key);
    }
    for (const [key, question] of wanted) {
      const { kernel, habits, look } = this;
      const ballot = this.ballots.get(key) ?? new Ballot(kernel, habits, key, question, look);
      this.ballots.set(key, ballot);
      ballot.draw(question);
    }
  }
}
