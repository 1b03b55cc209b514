package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	goruntime "runtime"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"codemode/internal/config/document"
	"codemode/proxy"
)

// Options say where the configuration and the data are. An empty field means the user's standard folder.
type Options struct {
	Path    string
	DataDir string
	// Offline checks the file alone: unset variables are no mistake, and no env file is read. Such a
	// Config is not fit to run.
	Offline bool
}

// OptionsFrom takes --config and --data-dir, or else their environment variables.
func OptionsFrom(flags *pflag.FlagSet) Options {
	layers := viper.New()
	_ = layers.BindPFlags(flags) // It fails only for a nil flag.
	layers.MustBindEnv("config", Variable("config"))
	layers.MustBindEnv("data-dir", Variable("data-dir"))
	return Options{Path: layers.GetString("config"), DataDir: layers.GetString("data-dir")}
}

// Load reads and validates the configuration. A missing file is an error only when it was named.
func Load(options Options) (*Config, error) {
	path, named, err := options.File()
	if err != nil {
		return nil, err
	}
	data, err := document.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if named {
			return nil, fmt.Errorf("the configuration %s does not exist; check the path, or create it with `codemode import`", path)
		}
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	return Parse(data, options)
}

// Parse validates data as if it were the content of the file that options name. Its error lists
// the mistakes, each with its line.
func Parse(data []byte, options Options) (*Config, error) {
	path, _, err := options.File()
	if err != nil {
		return nil, err
	}
	dataDir, err := options.dataDir()
	if err != nil {
		return nil, err
	}
	root, err := document.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r := newReader(path, dataDir)
	r.offline = options.Offline
	r.config.Blank = len(bytes.TrimSpace(data)) == 0
	r.file(root)
	if err := r.err(); err != nil {
		return nil, err
	}
	if err := proxy.Validate(r.config.Proxy); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r.config.Proxy.Private = append(r.config.Proxy.Private, path, dataDir)
	r.config.Proxy.Parts = proxy.FindParts(r.config.Proxy)
	return r.config, nil
}

// File returns the configuration's absolute path, and whether the user named it.
func (o Options) File() (path string, named bool, err error) {
	if o.Path != "" {
		path, err = filepath.Abs(expandHome(o.Path))
		return path, true, err
	}
	path, err = defaultPath()
	return path, false, err
}

// defaultPath is the file in the user's configuration folder: the first of config.yaml,
// config.yml and config.json that exists, or else config.yaml.
func defaultPath() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("no standard place for the configuration (%w); pass --config", err)
	}
	base := filepath.Join(dir, "codemode", "config")
	for _, extension := range []string{".yaml", ".yml", ".json"} {
		if _, err := os.Stat(base + extension); err == nil {
			return base + extension, nil
		}
	}
	return base + ".yaml", nil
}

func (o Options) dataDir() (string, error) {
	if o.DataDir != "" {
		return filepath.Abs(expandHome(o.DataDir))
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "codemode"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no standard place for the data folder (%w); pass --data-dir", err)
	}
	switch goruntime.GOOS {
	case "windows":
		return filepath.Join(cmp.Or(os.Getenv("LocalAppData"), filepath.Join(home, "AppData", "Local")), "codemode"), nil
	case "darwin":
		return filepath.Join(home, "Library", "Application Support", "codemode", "data"), nil
	}
	return filepath.Join(home, ".local", "share", "codemode"), nil
}
