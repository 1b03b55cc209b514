package console

import (
	"errors"
	"net/http"

	"codemode/runtime"
)

type approvalView struct {
	runtime.Approval
	// Args replaces the Approval's: as text it keeps every digit, and shows every character.
	Args string `json:"args"`
	// HoldsSecret says that Args had a configured secret, which is blotted out.
	HoldsSecret bool `json:"holdsSecret,omitempty"`
}

func (c *Console) listApprovals(r *request) (any, error) {
	waiting, err := c.app.Runtime.Approvals(r.Context())
	views := make([]approvalView, len(waiting))
	for i, approval := range waiting {
		args := approval.VisibleArgs()
		views[i] = approvalView{approval, args, c.app.Redactor.Text(args) != args}
	}
	return views, err
}

func (c *Console) decide(r *request) (any, error) {
	var given struct{ Approve *bool }
	if err := r.read(&given); err != nil {
		return nil, err
	}
	if given.Approve == nil {
		return nil, refuse(http.StatusBadRequest, "approve must be true or false")
	}
	_, err := c.app.Runtime.Decide(r.Context(), r.PathValue("id"), *given.Approve, r.actor)
	if errors.Is(err, runtime.ErrNoApproval) {
		err = refuse(http.StatusConflict, "%v", err)
	}
	return done{}, err
}
