package metrics

// Tokens are what some work cost through codemode, and what it would have cost with a flat list.
type Tokens struct {
	Definitions     int64 `json:"definitions,omitzero"`
	Search          int64 `json:"search,omitzero"`
	Input           int64 `json:"input,omitzero"`
	Output          int64 `json:"output,omitzero"`
	FlatDefinitions int64 `json:"flatDefinitions,omitzero"`
	FlatInput       int64 `json:"flatInput,omitzero"`
	FlatOutput      int64 `json:"flatOutput,omitzero"`
}

// Spent is the cost through codemode.
func (t Tokens) Spent() int64 { return t.Definitions + t.Search + t.Input + t.Output }

// Flat is the cost with a flat list.
func (t Tokens) Flat() int64 { return t.FlatDefinitions + t.FlatInput + t.FlatOutput }

// Saved is negative for a loss.
func (t Tokens) Saved() int64 { return t.Flat() - t.Spent() }

func (t *Tokens) add(more Tokens) {
	t.Definitions += more.Definitions
	t.Search += more.Search
	t.Input += more.Input
	t.Output += more.Output
	t.FlatDefinitions += more.FlatDefinitions
	t.FlatInput += more.FlatInput
	t.FlatOutput += more.FlatOutput
}

// Totals sum up some runs and searches.
type Totals struct {
	Runs   int64 `json:"runs"`
	Failed int64 `json:"failed"`
	// Losses are the runs that cost more than they saved.
	Losses   int64  `json:"losses"`
	Calls    int64  `json:"calls"`
	Searches int64  `json:"searches"`
	Misses   int64  `json:"misses"`
	Tokens   Tokens `json:"tokens"`
}

// Add adds more to t.
func (t *Totals) Add(more Totals) {
	t.Runs += more.Runs
	t.Failed += more.Failed
	t.Losses += more.Losses
	t.Calls += more.Calls
	t.Searches += more.Searches
	t.Misses += more.Misses
	t.Tokens.add(more.Tokens)
}
