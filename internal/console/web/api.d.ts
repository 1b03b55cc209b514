// The JSON that the Go side sends. It leaves out most fields that are empty, false or zero.

type SetIn = "file" | "console";

interface Session {
  signedIn: boolean;
  hasTenants: boolean;
  tenants?: string[];
  version?: string;
  ended?: string;
  /** How many calls wait, by tenant. */
  approvals?: Record<string, number>;
}

/** What a page is shown with. The signal ends when the person leaves it. */
interface Visit {
  /** Kept up to date. The window gets a "session" event when it has changed. */
  session: Session;
  /** Empty for the top level. */
  tenant: string;
  /** What follows the page's name in the address. */
  id: string;
  /** The parameters in the address. */
  params: URLSearchParams;
  signal: AbortSignal;
}

interface ServersView {
  servers: Server[];
  output: number;
  /** By tenant. */
  ceilings?: Record<string, number>;
  leastBudget: number;
  stale?: string;
  unmatched?: string[];
  beside?: boolean;
  settings?: string[];
}

interface Server {
  name: string;
  key: string;
  kind: string;
  own?: boolean;
  description?: string;
  version?: string;
  off?: SetIn;
  state: "not_started" | "starting" | "connected" | "failed";
  authorization: "not_needed" | "signed_in" | "missing";
  error?: string;
  stderr?: string;
  checking?: boolean;
  checked?: string;
  per?: "tenant" | "user";
  connections?: Connection[];
  byTenant?: boolean;
  listed?: boolean;
  cached?: boolean;
  resources?: number;
  flaws?: string[];
  settings?: string[];
  tools: Tool[];
}

/** The tenant is left out when it is the chosen one. */
interface Connection extends Pick<Server, "state" | "authorization" | "error"> {
  tenant?: string;
  user?: string;
}

interface Tool {
  name: string;
  summary?: string;
  readOnly?: boolean;
  off?: SetIn;
  gone?: boolean;
  /** -1 is no budget, and nothing means limits.output. */
  budget?: number;
  budgetFrom?: SetIn;
}

interface Change {
  server: string;
  kind: "server" | "tool" | "budget";
  tool?: string;
  reset?: boolean;
  budget?: number;
}

interface ToolDetail {
  description: string;
  schema: string;
  readOnly: boolean;
  destructive: boolean;
}

interface Answer {
  content: { type: string; text?: string; data?: string; mimeType?: string }[];
  isError?: boolean;
  run?: { id: string; status: string; calls: number; error?: string; truncated: boolean };
  tokens: number;
  budget?: number;
}

/** An element of a text that was set as Markdown, or with no tag a piece of that text. */
interface ProseNode {
  tag?: keyof HTMLElementTagNameMap | "marker";
  text?: string;
  href?: string;
  children?: ProseNode[];
}

interface Finding {
  place?: string;
  message: string;
  advice?: boolean;
}

interface Skill {
  name: string;
  description: string;
  body: string;
  requires?: string[];
  tools?: { id: string; state: "on" | "off" | "missing" | "barred" | "unknown" }[];
  gates?: { rule: string; code?: string; reason?: string }[];
  findings?: Finding[];
  /** The servers of its tools that have not answered. */
  unchecked?: string[];
}

interface Approval {
  id: string;
  run: string;
  tenant: string;
  caller: string;
  user?: string;
  asker: { key?: string; label?: string; gone?: string };
  tool: string;
  args: string;
  /** In bytes, when args is shortened. */
  size?: number;
  holdsSecret?: boolean;
  changed?: boolean;
  code?: string;
  reason?: string;
  asked: string;
  expires: string;
}

interface ApprovalEnd {
  how: string;
  text: string;
  at?: string;
}

interface SearchModel {
  inUse: boolean;
  off?: boolean;
  problem?: string;
}

interface Context {
  callers: { id: string; shown: string }[];
  caller: string;
  tokens: number;
  limit: number;
  tools: number;
  parts: { name: string; why: string; text: string; tokens: number }[];
  signatures: { tool: string; text?: string; why: string }[];
}

interface ScriptFolder {
  server: string;
  tenant?: string;
  folder: string;
  off?: boolean;
  problems?: string[];
  scripts?: { name: string; file: string; description: string; source: string; off?: boolean; problems?: string[] }[];
}

interface Tenant {
  name: string;
  tools?: string[];
  skills?: string[];
  servers?: string[];
  totals: Totals;
}

/** With no user, it holds a tenant's own sign-ins, and with no tenant the top level's. */
interface User {
  tenant: string;
  user: string;
  shown?: string;
  lastRun?: string;
  keys: number;
  signIns?: SignIn[];
}

interface SignIn {
  id: string;
  /** Empty once the server is no longer configured. */
  server: string;
  issuer?: string;
  scopes?: string[];
  since?: string;
  /** Why it cannot be renewed. */
  ended?: string;
}

interface Key {
  id: string;
  label: string;
  tenant: string;
  user?: string;
  role: string;
  state: "active" | "revoked" | "expired" | "no_tenant";
  created: string;
  expires?: string;
  revoked?: string;
}
