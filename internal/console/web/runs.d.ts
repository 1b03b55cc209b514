// The JSON of runs and savings. Like that of api.d.ts, it leaves out most fields that are empty, false or zero.

type Tokens = Partial<Record<
  | "definitions" | "search" | "input" | "output"
  | "toolSearchNames" | "toolSearchLoads" | "toolSearchInput" | "toolSearchOutput"
  | "flatDefinitions" | "flatInput" | "flatOutput" | "flatOnly",
  number
>>;

interface Totals {
  runs: number;
  failed: number;
  flatOnlyRuns?: number;
  savedInRuns: number;
  calls: number;
  searches: number;
  tokens: Tokens;
}

interface Period {
  since?: string;
  until?: string;
}

interface Savings {
  period: Period;
  /** The part of the period in which 0.1.0 counted. */
  flatOnly?: Required<Period>;
  steps: (Totals & { start: string })[];
  total: Totals;
}

/** What the address of the list holds. from and to are local dates, and shown is a number of rows. */
type RunFilter = Partial<Record<"text" | "tool" | "user" | "status" | "period" | "from" | "to" | "shown", string>>;

/** Durations are in nanoseconds. */
interface Run {
  id: string;
  tenant: string;
  caller?: string;
  user?: string;
  userName?: string;
  script?: string;
  answer?: string;
  status: string;
  error?: string;
  truncated?: boolean;
  ended: number;
  duration: number;
  cpu?: number;
  tokens: Tokens;
  calls?: Call[];
  shortened?: { script?: boolean; answer?: boolean };
}

interface RunRow extends Run {
  callCount: number;
  failedCalls?: number;
  refusedCalls?: number;
  unansweredCalls?: number;
  tools?: string[];
  moreTools?: number;
}

interface RunsPage {
  runs: RunRow[];
  /** TIME.ID, below which the next page begins, or empty on the last page. */
  next: string;
}

interface Call {
  tool?: string;
  start: number;
  duration: number;
  outcome: string;
  gate?: string;
  args?: string;
  error?: string;
  resultTokens?: number;
}
