/**
 * What the map says first, when there is no room to say everything.
 *
 * Every row starts thin, and runs of plain ones close up, so the shape alone is in view. Then
 * wishes are granted in order, for as long as the map fits: a row's line of text, its ballot, or
 * more lines. So forks are labelled before plain thoughts, and what is near the eye before the rest.
 */

import type { Row } from "./model";

export type Wish = [what: "line" | "ballot" | "roomy" | "counts", at: number];

export interface Interest {
  centre: string; // the thought that is selected, or else in focus
  isSelected: boolean;
  matches: Set<string>;
  ballots: string[]; // their questions
}

const SHORTEST_RUN = 3;

/** In order. The first `least` are granted even if the map must scroll; `enough` label every fork. */
export function wishesFor(
  rows: Row[],
  interest: Interest,
): { wishes: Wish[]; least: number; enough: number } {
  const centre = Math.max(
    rows.findIndex((row) => row.ref === interest.centre),
    0,
  );
  const distance = (at: number) => Math.abs(at - centre);
  const near = rows.map((_, at) => at).sort((a, b) => distance(a) - distance(b));
  const where = (test: (row: Row, at: number) => unknown) =>
    near.filter((at) => test(rows[at] as Row, at));
  const all = (what: Wish[0], places: number[]) => places.map((at): Wish => [what, at]);
  const isMatch = ({ ref, options = [] }: Row) =>
    [ref, ...options.map((option) => option.ref)].some((each) => interest.matches.has(each));

  const ballots = where((row) => interest.ballots.includes(row.ref));
  const first = ballots
    .filter((at) => at === centre || (rows[at]?.kind === "waiting" && !interest.isSelected))
    .slice(0, 1);
  const needed = [...all("line", [centre, ...first]), ...all("ballot", first)];
  const forks = where((row) => row.kind === "question" || row.kind === "fork");
  const shape = [
    ...needed,
    ...all(
      "line",
      where((row, at) => at === 0 || row.flag || row.kind === "waiting" || row.kind === "end"),
    ),
    ...all("line", where(isMatch)),
    ...all(
      "line",
      forks.filter((at) => rows[at]?.rail === "chosen"),
    ),
    ...all("line", forks),
  ];
  const wishes = [
    ...shape,
    ...all("line", near.slice(0, 3)),
    ...all(
      "line",
      where((row) => row.kind !== "plain"),
    ),
    ...all("counts", [0]),
    ...all("line", near),
    ...all("ballot", ballots),
    ...all("roomy", near),
  ];
  const once = (list: Wish[]) => [...new Map(list.map((wish) => [wish.join(), wish])).values()];
  return { wishes: once(wishes), least: once(needed).length, enough: once(shape).length };
}

/** Each row's form, and the length of the run that it stands for. */
export function formsOf(rows: Row[], granted: Wish[]): [form: string, steps: number][] {
  const has = new Set(granted.map(String));
  const forms = rows.map((_, at): [string, number] => {
    const form = ["ballot", "roomy", "line"].find((what) => has.has(`${what},${at}`));
    return [form ?? "thin", 0];
  });
  const closes = (at: number) => rows[at]?.kind === "plain" && forms[at]?.[0] === "thin";
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    while (closes(start) && closes(end) && rows[end]?.lane === rows[start]?.lane) end++;
    if (end - start < SHORTEST_RUN) continue;
    forms.fill(["closed", 0], start, end);
    forms[start] = [has.has("counts,0") ? "counted" : "run", end - start];
  }
  return forms;
}
