package console

import (
	"slices"

	"codemode/proxy"
)

type folderView struct {
	Server string `json:"server"`
	// Tenant is set when the folder is one tenant's alone.
	Tenant   string       `json:"tenant,omitempty"`
	Folder   string       `json:"folder"`
	Off      bool         `json:"off,omitempty"`
	Problems []string     `json:"problems,omitempty"`
	Scripts  []scriptView `json:"scripts,omitempty"`
}

type scriptView struct {
	Name        string   `json:"name"`
	File        string   `json:"file"`
	Description string   `json:"description"`
	Source      string   `json:"source"`
	Off         bool     `json:"off,omitempty"`
	Problems    []string `json:"problems,omitempty"`
}

// listScripts shows the saved scripts of a tenant, or else those of the top level and of every tenant.
func (c *Console) listScripts(r *request) (any, error) {
	tenant, err := c.tenant(r)
	if err != nil {
		return nil, err
	}
	tenants := []string{tenant}
	if tenant == "" {
		tenants = append(tenants, c.app.Config().TenantNames()...)
	}
	views := []folderView{}
	for _, name := range tenants {
		for _, folder := range c.app.SavedScripts(r.Context(), name, name != tenant) {
			state := folder.Server
			view := folderView{Server: state.Name, Folder: folder.Dir, Off: state.Disabled, Problems: folder.Problems}
			if state.Own || state.ByTenant {
				view.Tenant = name
			}
			for _, script := range folder.Scripts {
				off := slices.ContainsFunc(state.Tools, func(tool proxy.ToolState) bool { return tool.Disabled && tool.Tool.Name == script.Tool.Name })
				view.Scripts = append(view.Scripts, scriptView{script.Tool.Name, script.Name, script.Tool.Description, script.Source, off, script.Problems})
			}
			views = append(views, view)
		}
	}
	return views, nil
}
