package pool

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"codemode/catalog"
	"codemode/proxy/downstream"
	"codemode/proxy/policy"
)

// giveHome moves a child's home, temporary and working folders to where no other owner's child keeps its state.
// What the configuration sets stays as it is.
func (s *Server) giveHome(spec *downstream.Spec) error {
	if s.common.DataDir == "" {
		return errors.New("there is no data folder")
	}
	owner := s.common.tenantFolder(s.owner.Tenant)
	if s.owner.User != "" || s.forUsers {
		owner = s.common.userFolder(s.owner)
	}
	root, err := filepath.Abs(filepath.Join(owner, folderName(spec.Name)))
	if err != nil {
		return err
	}
	spec.Env = maps.Clone(spec.Env)
	home := cmp.Or(spec.Env["HOME"], filepath.Join(root, "home"))
	for name, folder := range map[string]string{
		"HOME": "", "USERPROFILE": "", "APPDATA": "AppData/Roaming", "LOCALAPPDATA": "AppData/Local",
		"XDG_CONFIG_HOME": ".config", "XDG_CACHE_HOME": ".cache", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state",
	} {
		spec.Env[name] = cmp.Or(spec.Env[name], filepath.Join(home, folder))
	}
	temp, err := makeTemp(owner)
	if err != nil {
		return err
	}
	for _, name := range []string{"TMPDIR", "TMP", "TEMP"} {
		spec.Env[name] = cmp.Or(spec.Env[name], temp)
	}
	if spec.Dir == "" {
		spec.Dir = filepath.Join(root, "work")
		if filepath.Base(spec.Command) != spec.Command {
			spec.Command, err = filepath.Abs(spec.Command)
			if err != nil {
				return err
			}
		}
	}
	// A folder that all tenants are given must exist already: making it would hide a typing mistake.
	if spec.Dir != s.settings.Dir {
		err = os.MkdirAll(spec.Dir, 0o700)
	}
	return errors.Join(err, os.MkdirAll(home, 0o700))
}

func (c *common) tenantFolder(tenant string) string {
	return filepath.Join(c.DataDir, "tenants", folderName(tenant))
}

// userFolder has the whole hash in its name, since people may choose their own names.
func (c *common) userFolder(owner policy.Owner) string {
	return filepath.Join(c.tenantFolder(owner.Tenant), "users", fmt.Sprintf("%.24s-%s", catalog.Identifier(owner.User), policy.Hash(owner.User)))
}

// folderName is safe as a file's name, and differs for different names on any file system.
func folderName(name string) string {
	return fmt.Sprintf("%.40s-%.12s", catalog.Identifier(name), policy.Hash(name))
}

// shortTemp is the temporary folder of the owner of a folder. It lies in the system's, because
// browsers put sockets there, whose paths may have only about 100 bytes.
func shortTemp(owner string) string {
	owner, _ = filepath.Abs(owner) // without a working folder, giveHome fails anyway
	return filepath.Join(os.TempDir(), fmt.Sprintf("cm-%.16s", policy.Hash(owner)))
}

// makeTemp returns an owner's temporary folder. If the system's is read-only, or another account
// has taken the name, the folder is in the owner's own.
func makeTemp(owner string) (string, error) {
	temp := shortTemp(owner)
	_ = os.Mkdir(temp, 0o700) // it may exist
	if info, err := os.Lstat(temp); err == nil && info.IsDir() && os.Chmod(temp, 0o700) == nil {
		return temp, nil
	}
	temp, err := filepath.Abs(filepath.Join(owner, "tmp"))
	return temp, errors.Join(err, os.MkdirAll(temp, 0o700))
}

// DeleteFolders deletes those of all of a user's servers, and reports whether there were any.
func (p *Pool) DeleteFolders(user policy.Owner) (found bool, err error) {
	folder := p.common.userFolder(user)
	if _, err := os.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, errors.Join(os.RemoveAll(folder), os.RemoveAll(shortTemp(folder)))
}
