package console

import (
	"net/http"

	"codemode/proxy"
)

func (c *Console) listSignIns(r *request) (any, error) { return c.app.Hub.SignIns(r.Context()) }

func (c *Console) revokeSignIn(r *request) (any, error) {
	revoked, err := c.app.RevokeSignIns(r.Context(), r.actor, func(signIn proxy.SignIn) bool { return signIn.ID == r.PathValue("id") })
	if err == nil && len(revoked) == 0 {
		err = refuse(http.StatusNotFound, "that sign-in has already ended")
	}
	return done{}, err
}
