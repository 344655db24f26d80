/** Puts the workbench together. */

import type { RenderProps } from "@anywidget/types";
import { ProblemBar, RunAgainBar, UndoBar } from "./activity";
import { AgentBar, Inbox } from "./agents";
import { guardAgainstDoubleClicks } from "./clicks";
import { fill, h } from "./dom";
import { Footer } from "./footer";
import { shareKeysWithJupyter } from "./keys";
import { Habits, Kernel, type Model } from "./model";
import { ErrandBar, RunBar } from "./partner";
import { Stage } from "./stage";
import { TestBar } from "./tests";
import { Toolbar } from "./toolbar";
import { WritingBar } from "./writing";

/** Left to fall to the page, the next key would be one of Jupyter's, and might cut a cell. */
function keepFocus(element: HTMLElement, fallback: HTMLElement): void {
  const canHaveIt = element.offsetParent !== null && !element.matches(":disabled");
  (canHaveIt ? element : fallback).focus({ preventScroll: true });
}

function render(model: Model, el: HTMLElement, habits: Habits): () => void {
  const ended = new AbortController();
  const notice = h("p", { class: "stn-notice", role: "status" });
  const kernel = new Kernel(model, el, (message, problem = false) => {
    notice.textContent = message;
    notice.classList.toggle("stn-problem", problem);
  });
  const stage = new Stage(kernel, habits, el, () => update(), ended.signal);
  const top = new Toolbar(kernel, stage);
  const foot = new Footer(kernel, (still) => stage.holdStill(still));
  const run = new RunBar(kernel, habits);
  const bars = [
    run,
    new TestBar(kernel),
    new AgentBar(kernel, habits),
    new RunAgainBar(kernel),
    new UndoBar(kernel),
    new ProblemBar(kernel),
    new WritingBar(kernel, stage),
    new ErrandBar(kernel, habits, stage),
    new Inbox(kernel, habits, el, ended.signal),
  ];
  const root = h(
    "section",
    { class: "stn", "aria-label": "Thought workbench" },
    top.el,
    stage.el,
    stage.choices.el,
    ...bars.map((bar) => bar.el),
    notice,
    foot.el,
  );
  root.addEventListener("click", () => {
    habits.isFollowing = true;
  });
  for (const type of ["wheel", "touchmove", "keydown", "pointerdown"])
    window.addEventListener(
      type,
      () => {
        habits.isFollowing = false;
      },
      { capture: true, passive: true, signal: ended.signal },
    );
  root.addEventListener(
    "keydown",
    (event) => {
      const isText = event.target instanceof HTMLInputElement && event.target.type === "search";
      const companion = event.key === "Enter" && event.shiftKey && !isText && kernel.companion;
      if (!companion) return;
      event.preventDefault();
      event.stopPropagation();
      companion.goOn();
    },
    true,
  );
  let steps = 0; // advice is for the step that it came at
  let session = "";
  const update = () => {
    if (ended.signal.aborted || !kernel.tree.rows) return;
    if (kernel.panel.steps !== steps && !notice.matches(".stn-problem")) kernel.tell("");
    if (kernel.panel.session !== session) kernel.tell("");
    ({ steps, session } = kernel.panel);
    const focused = root.querySelector<HTMLElement>(":focus");
    // The stage gets what room the bars leave, and the toolbar tells what the stage shows.
    for (const part of [foot, ...bars, stage, top]) part.update();
    run.stayInView();
    if (focused) keepFocus(focused, stage.view);
  };
  const end = () => {
    ended.abort();
    root.remove();
  };
  fill(el, root);
  update();
  // The two come in one message, and are drawn once.
  let isDue = false;
  const soon = () => {
    if (!isDue)
      queueMicrotask(() => {
        isDue = false;
        update();
      });
    isDue = true;
  };
  model.on("change:_tree", soon);
  model.on("change:_panel", soon);
  model.on("change:_words", () => run.drawWords());
  // After a page reload the kernel can't blank this output, so the view steps aside itself.
  model.on("change:_turn", end);
  return end;
}

export default () => {
  const habits = new Habits();
  guardAgainstDoubleClicks();
  shareKeysWithJupyter();
  return { render: ({ model, el }: RenderProps) => render(model as unknown as Model, el, habits) };
};
