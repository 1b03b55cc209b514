package metrics

// Meter weighs the messages of one run. It is safe for concurrent use.
type Meter struct{ recorder Recorder }

// NewMeter returns the Meter for a run.
func (t *Tokenizer) NewMeter() *Meter {
	return &Meter{Recorder{options: Options{Tokenizer: t}, closed: true}}
}

// Weigh takes a bounded sample of a message, to be counted later, and keeps no reference to the parts.
func (m *Meter) Weigh(parts ...Part) *Weight { return m.recorder.Weigh(parts...) }

// Counted returns the Weight of a message that was counted earlier.
func Counted(tokens int) *Weight { return &Weight{weighed: weighed{Tokens: tokens}} }
