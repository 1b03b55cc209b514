package metrics

// Tokens are what some work cost through codemode, and what it would have cost a client with tool
// search and one with a flat list.
type Tokens struct {
	Definitions int64 `json:"definitions,omitzero"`
	Search      int64 `json:"search,omitzero"`
	Input       int64 `json:"input,omitzero"`
	Output      int64 `json:"output,omitzero"`

	// ToolSearchNames are always in that client's context, and ToolSearchLoads are the definitions that it loads.
	ToolSearchNames  int64 `json:"toolSearchNames,omitzero"`
	ToolSearchLoads  int64 `json:"toolSearchLoads,omitzero"`
	ToolSearchInput  int64 `json:"toolSearchInput,omitzero"`
	ToolSearchOutput int64 `json:"toolSearchOutput,omitzero"`

	FlatDefinitions int64 `json:"flatDefinitions,omitzero"`
	FlatInput       int64 `json:"flatInput,omitzero"`
	FlatOutput      int64 `json:"flatOutput,omitzero"`
	// FlatOnly is the part of Spent that 0.1.0 counted, which compared it with a flat list alone.
	FlatOnly int64 `json:"flatOnly,omitzero"`
}

// Spent is the cost through codemode.
func (t Tokens) Spent() int64 { return t.Definitions + t.Search + t.Input + t.Output }

// ToolSearch is the cost for a client with tool search.
func (t Tokens) ToolSearch() int64 {
	return t.ToolSearchNames + t.ToolSearchLoads + t.ToolSearchInput + t.ToolSearchOutput
}

// Flat is the cost with a flat list.
func (t Tokens) Flat() int64 { return t.FlatDefinitions + t.FlatInput + t.FlatOutput }

// Saved is the saving against a client with tool search. It is negative for a loss.
func (t Tokens) Saved() int64 { return t.ToolSearch() - (t.Spent() - t.FlatOnly) }

// SavedVsFlat is the saving against a flat list. It is negative for a loss.
func (t Tokens) SavedVsFlat() int64 { return t.Flat() - t.Spent() }

func (t *Tokens) add(more Tokens) {
	t.Definitions += more.Definitions
	t.Search += more.Search
	t.Input += more.Input
	t.Output += more.Output
	t.ToolSearchNames += more.ToolSearchNames
	t.ToolSearchLoads += more.ToolSearchLoads
	t.ToolSearchInput += more.ToolSearchInput
	t.ToolSearchOutput += more.ToolSearchOutput
	t.FlatDefinitions += more.FlatDefinitions
	t.FlatInput += more.FlatInput
	t.FlatOutput += more.FlatOutput
	t.FlatOnly += more.FlatOnly
}

// Totals sum up some runs and searches.
type Totals struct {
	Runs   int64 `json:"runs"`
	Failed int64 `json:"failed"`
	// FlatLosses and ToolSearchLosses are the runs that cost more than they would have in that way.
	FlatLosses       int64 `json:"losses"`
	ToolSearchLosses int64 `json:"toolSearchLosses"`
	// FlatOnlyRuns are those that 0.1.0 counted.
	FlatOnlyRuns int64 `json:"flatOnlyRuns,omitzero"`
	// SavedInRuns adds up the runs' own savings, each with the searches before it. What Tokens.Saved
	// has beyond that is the cost of searches that belong to no run of the period.
	SavedInRuns int64  `json:"savedInRuns"`
	Calls       int64  `json:"calls"`
	Searches    int64  `json:"searches"`
	Misses      int64  `json:"misses"`
	Tokens      Tokens `json:"tokens"`
}

// Add adds more to t.
func (t *Totals) Add(more Totals) {
	t.Runs += more.Runs
	t.Failed += more.Failed
	t.FlatLosses += more.FlatLosses
	t.ToolSearchLosses += more.ToolSearchLosses
	t.FlatOnlyRuns += more.FlatOnlyRuns
	t.SavedInRuns += more.SavedInRuns
	t.Calls += more.Calls
	t.Searches += more.Searches
	t.Misses += more.Misses
	t.Tokens.add(more.Tokens)
}
