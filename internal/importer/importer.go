// Package importer moves servers, with the rules on them, from the files of MCP clients into
// codemode's configuration, and back.
package importer

import (
	"cmp"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/proxy"
)

// Options say what to import, and where to.
type Options struct {
	// Files are the clients' files. None means those found in the clients' standard places.
	Files []string
	// Only limits the files that are found to those of one client.
	Only   Client
	Config config.Options
	// Program is the path by which clients are to start codemode. One that is in a cache is copied.
	Program string
	// Replace puts codemode's entry in the place of the moved servers in each client's file.
	Replace bool
	// DryRun reports what would happen and writes nothing.
	DryRun bool
}

// Report says what became of each server. It holds no configured value.
type Report struct {
	// Path is codemode's configuration.
	Path    string
	Sources []*Source
	Added   int
	// Gates holds the gates that were added, as YAML. Where many are for single projects, it only counts those.
	Gates string
	// MadePrivate says that others could read the configuration before, and now cannot.
	MadePrivate bool
	// Copy is the copy of the program that clients start, if Options.Program is in a cache.
	Copy string

	// variables are those that the servers of all clients need.
	variables []string
}

// Source is one client's file.
type Source struct {
	Path   string
	Client Client
	// Project is the folder that the file belongs to. A user's file has none.
	Project string
	Servers []*Server
	// Notes name the client's rules that do not carry over.
	Notes []string
	// Err says why a file that was found, not named, could not be read.
	Err error
	// Move is nil when none of the servers can leave the file.
	Move *Move

	named  bool
	data   []byte
	groups []*group
	// plugin is the folder of the plugin that the file belongs to, if any.
	plugin string
	// barred says why the client would not start codemode.
	barred string
	// prompts maps a variable to the id of the VS Code input that it stands for.
	prompts map[string]string
}

// Server is one entry of a client's file.
type Server struct {
	Name string
	// Skipped says why the server was not added. Failed marks a reason that is the entry's fault.
	Skipped string
	Failed  bool
	// Stays is set when the client must keep the server, since codemode does not run it.
	Stays bool
	Notes []string
	// Variables are those that the server needs in codemode's environment.
	Variables []string

	clientName, project string
	// written is the entry as the client has it, and node the same in our keys.
	written, node *yaml.Node
	// dropped are the keys that mean nothing to codemode.
	dropped []string
	// loaded is the entry as the configuration would read it.
	loaded proxy.Server
	// ours is the server's entry in the configuration, if it has one.
	ours  *entry
	rules []toolRule
	// notIn are the projects in which the client has the server off.
	notIn []string
	// off is set when it must not start, and held when that is not by the user's own choice.
	off, held bool
	// isOurEntry marks an entry that starts codemode on the configuration that is imported into.
	isOurEntry bool
}

func (s *Server) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.Notes, note) {
		s.Notes = append(s.Notes, note)
	}
}

// leave keeps the server out of the configuration.
func (s *Server) leave(format string, args ...any) {
	s.Skipped, s.Stays, s.Notes = fmt.Sprintf(format, args...), true, nil
}

// hold adds the server switched off, and lets the client keep it too.
func (s *Server) hold(reason string) {
	s.off, s.held = true, true
	s.note("off: %s; to run it anyway, set disabled: false", reason)
}

func (s *Server) switchOff() {
	if !s.off {
		s.note("off, as in the client")
	}
	s.off = true
}

// begin returns an empty configuration, which says where the file and the data folder are. Unless
// this is a dry run, it waits for other imports and keeps them out until unlock is called.
func (o Options) begin() (blank *config.Config, unlock func(), err error) {
	blank, err = config.Parse(nil, o.Config)
	if err != nil || o.DryRun {
		return blank, func() {}, err
	}
	unlock, err = lock(blank.DataDir)
	return blank, unlock, err
}

// Run adds the clients' servers and rules to codemode's configuration, and keeps every server that
// it already has as it is. A client's file is changed only after that, so a failure loses nothing.
func Run(options Options) (*Report, error) {
	blank, unlock, err := options.begin()
	if err != nil {
		return nil, err
	}
	defer unlock()
	report := &Report{Path: blank.Path}
	if report.Sources, err = readSources(options, report.Path); err != nil {
		return nil, err
	}
	if err := report.merge(options); err != nil {
		return nil, err
	}
	if inCache(options.Program) {
		if report.Copy, err = copyProgram(options.Program, blank.DataDir, options.DryRun); err != nil {
			return nil, err
		}
	}
	// Clients start their servers with few variables and in a folder of their own choosing.
	command := []string{cmp.Or(report.Copy, options.Program), "serve", "--config", report.Path, "--data-dir", blank.DataDir}
	for _, source := range report.Sources {
		source.Move = source.planMove(command, report.variables)
		if source.Move != nil && source.Move.Err == nil && options.Replace {
			source.Move.Err = source.replace(blank.DataDir, options.DryRun)
		}
	}
	return report, nil
}

func (r *Report) merge(options Options) error {
	wouldNotLoad := func(err error) error {
		return fmt.Errorf("nothing was imported, as the configuration would not load; mend it first:\n%w", err)
	}
	target, err := openTarget(r.Path)
	if err != nil {
		return err
	}
	loaded, err := config.Parse(target.text, options.Config)
	if err != nil {
		return wouldNotLoad(err)
	}
	m := newMerger(options.Config, target, loaded)
	var admitted []*Server
	for _, source := range r.Sources {
		for _, server := range source.Servers {
			m.admit(server, source.Client)
			if server.ours != nil {
				admitted = append(admitted, server)
			}
		}
	}
	gates := &gates{existing: itemsAt(target.root, "gates")}
	gates.protectAll(admitted)
	gates.protectTwins(r.Sources, m.entries)
	r.Added, r.variables = len(m.added), m.variables()
	if r.Added == 0 && gates.added == nil {
		return nil
	}
	servers, gateList := mapping(), &yaml.Node{Kind: yaml.SequenceNode, Content: gates.added}
	for _, entry := range m.added {
		servers.Content = append(servers.Content, text(entry.name), entry.node)
	}
	data, err := target.with(mapping(text("mcpServers"), servers, text("gates"), gateList))
	if err == nil {
		_, err = config.Parse(data, options.Config)
	}
	if err == nil && gates.added != nil {
		r.Gates, err = gates.describe()
	}
	if err != nil {
		return wouldNotLoad(err)
	}
	if !options.DryRun {
		r.MadePrivate, err = target.write(data)
	}
	return err
}
