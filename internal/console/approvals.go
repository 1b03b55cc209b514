package console

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"sync"
	"time"

	"codemode/catalog/texts"
	"codemode/internal/app"
	"codemode/internal/config"
	"codemode/internal/store"
	"codemode/runtime"
)

// approvalsPerTenant keeps one tenant's flood from hiding the others' calls.
const approvalsPerTenant = 100

// approvalView has the arguments as text, which keeps every digit and shows every character.
type approvalView struct {
	ID     string    `json:"id"`
	Run    string    `json:"run"`
	Tenant string    `json:"tenant"`
	Caller string    `json:"caller"`
	User   string    `json:"user,omitempty"`
	Tool   string    `json:"tool"`
	Code   string    `json:"code,omitempty"`
	Reason redacted  `json:"reason,omitempty"`
	Asker  app.Asker `json:"asker"`
	// Changed says that the call was approved before, for other settings.
	Changed bool      `json:"changed,omitempty"`
	Asked   time.Time `json:"asked"`
	Expires time.Time `json:"expires"`
	Args    redacted  `json:"args"`
	// Size is that of the whole arguments in bytes, and is set only when Args is shortened.
	Size int `json:"size,omitempty"`
	// HoldsSecret says that the arguments had a configured credential, which is blotted out.
	HoldsSecret bool `json:"holdsSecret,omitempty"`

	// approval lacks its arguments.
	approval runtime.Approval
}

// approvalViews spares each poll from reading arguments again, which may be megabytes and never change.
type approvalViews struct {
	mu sync.Mutex
	// config is the one whose secrets were taken out.
	config *config.Config
	byID   map[string]approvalView
}

// argumentsOf blots out credentials alone. A plain value such as "production" may be what the person
// must judge, even if a header has it too.
func (c *Console) argumentsOf(approval runtime.Approval) (args, reason redacted, holdsSecret bool) {
	credentials := c.app.Redactor.Except(c.app.Config().GuessedSecrets...)
	given := approval.Args
	approval.Args = credentials.JSON(given)
	return redacted(approval.VisibleArgs()), redacted(credentials.Text(approval.Reason)), string(approval.Args) != string(given)
}

func (c *Console) describeApproval(ctx context.Context, id string) (approvalView, error) {
	approval, err := c.app.Store.PendingApproval(ctx, id, time.Now())
	if err != nil {
		return approvalView{}, err
	}
	view := approvalView{ID: id, Run: approval.Run, Tenant: approval.Tenant, Caller: texts.Visible(approval.Caller), Tool: texts.Visible(approval.Tool),
		User: texts.Visible(approval.User), Code: approval.Code, Changed: approval.Changed, Asked: approval.Asked, Expires: approval.Expires}
	if approval.UserName != "" {
		view.User = texts.Visible(approval.UserName + " (" + approval.User + ")")
	}
	view.Args, view.Reason, view.HoldsSecret = c.argumentsOf(approval)
	if short, whole := app.ShortArgs(string(view.Args)); !whole {
		view.Args, view.Size = redacted(short), len(view.Args)
	}
	view.approval = approval
	view.approval.Args = nil
	return view, nil
}

func (c *Console) listApprovals(r *request) (any, error) {
	waiting, err := c.app.Store.PendingApprovalIDs(r.Context(), time.Now())
	if err != nil {
		return nil, err
	}
	known := &c.approvals
	known.mu.Lock()
	defer known.mu.Unlock()
	if current := c.app.Config(); known.config != current {
		known.config, known.byID = current, map[string]approvalView{}
	}
	views, behind := []approvalView{}, 0
	pending, listed := map[string]bool{}, map[string]int{}
	for _, named := range waiting {
		pending[named.ID] = true
		if tenant := r.query("tenant"); tenant != "" && named.Tenant != tenant {
			continue
		}
		if listed[named.Tenant]++; listed[named.Tenant] > approvalsPerTenant {
			behind++
			continue
		}
		view, ok := known.byID[named.ID]
		if !ok {
			view, err = c.describeApproval(r.Context(), named.ID)
			if errors.Is(err, store.ErrNotFound) {
				continue // It was decided just now.
			}
			if err != nil {
				return nil, err
			}
			known.byID[named.ID] = view
		}
		if view.Asker, err = c.app.AskerOf(r.Context(), &view.approval); err != nil {
			return nil, err
		}
		view.Asker.Label = texts.Visible(view.Asker.Label)
		views = append(views, view)
	}
	maps.DeleteFunc(known.byID, func(id string, _ approvalView) bool { return !pending[id] })
	return map[string]any{"waiting": views, "behind": behind}, nil
}

// wholeArguments is for a call whose arguments the list has shortened.
func (c *Console) wholeArguments(r *request) (any, error) {
	approval, err := c.app.Store.PendingApproval(r.Context(), r.PathValue("id"), time.Now())
	if errors.Is(err, store.ErrNotFound) {
		return nil, refuse(http.StatusNotFound, "%v", runtime.ErrNoApproval)
	}
	args, _, _ := c.argumentsOf(approval)
	return map[string]redacted{"args": args}, err
}

func (c *Console) endOfApproval(r *request) (any, error) {
	end, err := c.app.EndOfApproval(r.Context(), r.PathValue("id"))
	if errors.Is(err, store.ErrNotFound) {
		return app.ApprovalEnd{How: "ended", Text: "the store has no record of a decision"}, nil
	}
	return end, err
}

func (c *Console) decide(r *request) (any, error) {
	var given struct{ Approve *bool }
	if err := r.read(&given); err != nil {
		return nil, err
	}
	if given.Approve == nil {
		return nil, refuse(http.StatusBadRequest, "approve must be true or false")
	}
	_, err := c.app.Decide(r.Context(), r.PathValue("id"), *given.Approve, r.actor)
	if errors.Is(err, runtime.ErrNoApproval) || errors.Is(err, app.ErrCannotRun) {
		err = refuse(http.StatusConflict, "%v", err)
	}
	return done{}, err
}
