package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"

	"codemode/catalog/texts"
	"codemode/internal/store"
	"codemode/proxy"
	"codemode/runtime"
)

// ErrCannotRun refuses to approve a call whose key or tenant has ended.
var ErrCannotRun = errors.New("this call cannot be approved")

// Asker is what is known now of whoever made a call that waits.
type Asker struct {
	// Key and Label are empty for a caller without a key.
	Key   string `json:"key,omitempty"`
	Label string `json:"label,omitempty"`
	// Gone says why the caller can no longer resume its run.
	Gone string `json:"gone,omitempty"`
}

// AskerOf looks up the key and the tenant of an approval.
func (a *App) AskerOf(ctx context.Context, approval *runtime.Approval) (Asker, error) {
	key, err := a.keyNamed(ctx, cmp.Or(approval.Key, keyIn(approval.Caller)))
	asker := Asker{Key: key.ID, Label: key.Label}
	_, configured := a.Config().Proxy.Tenants[approval.Tenant]
	switch {
	case key.End() != "":
		asker.Gone = fmt.Sprintf("its key %s %s", key.ID, key.End())
	case !configured && approval.Tenant != proxy.DefaultTenant:
		asker.Gone = fmt.Sprintf("its tenant %s is not in %s", approval.Tenant, cmp.Or(a.Config().Path, "the configuration"))
	}
	return asker, err
}

// keyIn returns the id in the name of a key's holder, or of an admin at the console.
func keyIn(actor string) string {
	if kind, id, _ := strings.Cut(actor, ":"); kind == "key" || kind == "console" {
		return id
	}
	return ""
}

// keyNamed returns the zero Key when there is none.
func (a *App) keyNamed(ctx context.Context, id string) (store.Key, error) {
	if id == "" {
		return store.Key{}, nil
	}
	key, err := a.Store.Key(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return store.Key{}, nil
	}
	return key, err
}

// Decide is Runtime.Decide for an operator. It refuses with ErrCannotRun to approve a call whose
// caller is gone, and its ErrNoApproval says what became of the approval.
func (a *App) Decide(ctx context.Context, id string, approve bool, by string) (*runtime.Approval, error) {
	if approve {
		if err := a.checkCanRun(ctx, id); err != nil {
			return nil, err
		}
	}
	approval, err := a.Runtime.Decide(ctx, id, approve, by)
	if errors.Is(err, runtime.ErrNoApproval) {
		if end, unknown := a.EndOfApproval(ctx, id); unknown == nil {
			err = fmt.Errorf("%w: %s", runtime.ErrNoApproval, end.Text)
		}
	}
	return approval, err
}

func (a *App) checkCanRun(ctx context.Context, id string) error {
	approval, err := a.Store.PendingApproval(ctx, id, time.Now())
	if errors.Is(err, store.ErrNotFound) {
		return nil // The decision says more.
	}
	if err != nil {
		return err
	}
	asker, err := a.AskerOf(ctx, &approval)
	if err == nil && asker.Gone != "" {
		err = fmt.Errorf("%w: %s; deny it to clear it away", ErrCannotRun, asker.Gone)
	}
	return err
}

// ApprovalEnd is a store.ApprovalEnd in words.
type ApprovalEnd struct {
	How  string    `json:"how"`
	Text string    `json:"text"`
	At   time.Time `json:"at,omitzero"`
}

// EndOfApproval says who decided what, or what else became of an approval. Its error may be store.ErrNotFound.
func (a *App) EndOfApproval(ctx context.Context, id string) (ApprovalEnd, error) {
	end, err := a.Store.EndOfApproval(ctx, id)
	if err != nil {
		return ApprovalEnd{}, err
	}
	told := ApprovalEnd{How: end.How, At: end.At, Text: fmt.Sprintf("it was %s by %s", end.How, texts.Visible(end.By))}
	switch end.How {
	case "cancelled":
		told.Text = "its run was cancelled before anyone decided"
	case "expired":
		told.Text = "it expired before anyone decided"
	}
	key, err := a.keyNamed(ctx, keyIn(end.By))
	if key.Label != "" {
		told.Text += fmt.Sprintf(" (%s)", texts.Visible(key.Label))
	}
	return told, err
}

// ShortArgs bounds the visible arguments of a call. It first shortens their long strings, so that
// padding in one cannot push the others out of sight. What it leaves out is marked outside the quotes.
func ShortArgs(args string) (short string, whole bool) {
	const longest, longestString = 16 << 10, 512
	if len(args) <= longest {
		return args, true
	}
	var text strings.Builder
	copied := 0
	decoder := jsontext.NewDecoder(strings.NewReader(args), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for text.Len() <= longest {
		start := int(decoder.InputOffset())
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		end := int(decoder.InputOffset())
		piece := args[start:end]
		if token.Kind() == '"' && len(piece) > longestString {
			kept := strings.TrimRight(strings.ToValidUTF8(piece[:longestString/2], ""), `\`)
			piece = kept + `"` + omission(len(piece)-len(kept))
		}
		text.WriteString(piece)
		copied = end
	}
	if copied < len(args) {
		text.WriteString(omission(len(args) - copied))
	}
	return texts.Clip(text.String(), 2*longest), false
}

func omission(bytes int) string {
	return "…(+" + strings.ReplaceAll(humanize.Bytes(uint64(bytes)), " ", "") + ")"
}
