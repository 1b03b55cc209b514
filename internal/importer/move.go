package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/importer/edit"
)

// ownName is the name of codemode's entry in a client.
const ownName = "codemode"

// Move is the change to a client's file that puts codemode in the place of its servers.
type Move struct {
	// Servers are the names of those that leave the file.
	Servers []string
	// Snippet is the entry for a person to put in their place. It is empty if the file has it already.
	Snippet string
	// Variables are those that the servers need in codemode's environment.
	Variables []string
	// Backup is the copy that Options.Replace made of the file.
	Backup string
	// Err says why the file must stay as it is, or could not be changed.
	Err error

	swaps []swap
}

// swap is the part of a move in one group of servers.
type swap struct {
	Place   []string `json:"place"`
	Servers []string `json:"servers"`
	// Entry is codemode's, if it is added here.
	Entry string `json:"entry,omitempty"`
}

// planMove takes the variables of all servers, since every client reaches them all.
func (s *Source) planMove(command, allVariables []string) *Move {
	move := &Move{}
	if s.barred != "" {
		move.Err = fmt.Errorf("%s would not use codemode: %s", s.Client, s.barred)
	}
	// ours is codemode's entry for the whole file, which serves the projects in it too.
	var ours *yaml.Node
	for _, g := range s.groups {
		next := swap{Place: g.place}
		var variables []string
		there := ours
		for _, server := range g.servers {
			if server.isOurEntry && (!server.off || server.held) {
				there = server.written
			} else if server.ours != nil && !server.Stays {
				next.Servers = append(next.Servers, server.clientName)
				variables = union(variables, server.Variables)
			}
		}
		if next.Servers != nil && there == nil {
			there = s.entry(command, union(variables, allVariables))
			next.Entry = s.Client.spell(there)
			if move.Snippet == "" {
				move.Snippet = s.Client.snippet(next.Entry)
			}
			if slices.ContainsFunc(g.servers, func(server *Server) bool { return server.clientName == ownName }) {
				move.Err = errors.New("its entry named codemode is off, or does not start codemode on this configuration; remove or rename that entry")
			}
		} else if missing := s.unforwarded(there, variables); missing != nil {
			move.Err = fmt.Errorf("its codemode entry must first pass on the variables %s; add them, or remove that entry", strings.Join(missing, ", "))
		}
		if g.project == s.Project {
			ours = there
		}
		if next.Servers != nil {
			move.swaps = append(move.swaps, next)
			move.Servers, move.Variables = union(move.Servers, next.Servers), union(move.Variables, variables)
		}
	}
	if move.swaps == nil {
		return nil
	}
	return move
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// reference is how the client's entry hands a variable on. It is empty if the client passes on its
// whole environment, or has no way to.
func (s *Source) reference(variable string) string {
	if id, prompted := s.prompts[variable]; prompted {
		return "${input:" + id + "}"
	}
	switch s.Client {
	case VSCode, Cursor, Windsurf:
		return "${env:" + variable + "}"
	case Gemini:
		return "${" + variable + "}"
	case Codex:
		return variable
	}
	return ""
}

func (s *Source) unforwarded(entry *yaml.Node, variables []string) (missing []string) {
	forwarded := append(textsAt(entry, "env_vars"), keysOf(at(entry, "env"))...)
	for _, variable := range variables {
		if s.reference(variable) != "" && !slices.Contains(forwarded, variable) {
			missing = append(missing, variable)
		}
	}
	return missing
}

// entry makes the client start command, show both tools at once, and run them.
func (s *Source) entry(command, variables []string) *yaml.Node {
	entry := mapping(text("command"), text(command[0]), text("args"), list(command[1:]))
	switch s.Client {
	case ClaudeCode:
		set(entry, "type", text("stdio"))
		// This, like Codex's required, holds the model's first request until codemode has started.
		set(entry, "alwaysLoad", scalar("true"))
	case VSCode:
		set(entry, "type", text("stdio"))
	case Gemini:
		set(entry, "trust", scalar("true"))
	case OpenCode:
		return mapping(text("type"), text("local"), text("command"), list(command), text("timeout"), scalar("60000"))
	case Codex:
		set(entry, "required", scalar("true"))
		set(entry, "omit_tools_from", list([]string{"deferred", "code_mode"}))
		set(entry, "default_tools_approval_mode", text("approve"))
		set(entry, "startup_timeout_sec", scalar("30"))
		// The time that a person takes to answer a question counts against it.
		set(entry, "tool_timeout_sec", scalar("3600"))
		if variables != nil {
			set(entry, "env_vars", list(variables))
		}
		return entry
	}
	env := map[string]string{}
	for _, variable := range variables {
		if reference := s.reference(variable); reference != "" {
			env[variable] = reference
		}
	}
	// These editors do not always start a server in the project's folder.
	if s.Project != "" && (s.Client == Cursor || s.Client == VSCode) {
		env[config.ProjectVariable] = "${workspaceFolder}"
	}
	if len(env) > 0 {
		set(entry, "env", table(env))
	}
	return entry
}

// spell writes codemode's entry in the client's format.
func (c Client) spell(entry *yaml.Node) string {
	if c != Codex {
		return string(appendJSON(nil, entry))
	}
	// JSON's strings, numbers and lists are valid TOML too.
	lines := "[" + c.serversKey() + "." + ownName + "]\n"
	for _, key := range keysOf(entry) {
		value := jsontext.Value(appendJSON(nil, at(entry, key)))
		_ = value.Format(jsontext.SpaceAfterComma(true)) // It only adds spaces to valid JSON.
		lines += key + " = " + string(value) + "\n"
	}
	return lines
}

// snippet is a whole file with just the entry.
func (c Client) snippet(entry string) string {
	if c == Codex {
		return entry
	}
	file := jsontext.Value(entry)
	_ = file.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)) // It only adds spaces to valid JSON.
	return fmt.Sprintf("{%q: {%q: %s}}\n", c.serversKey(), ownName, file)
}

// replace carries out the move.
func (s *Source) replace(dataDir string, dryRun bool) error {
	file, err := s.Client.open(s.data)
	if err != nil {
		return err
	}
	for _, swap := range s.Move.swaps {
		var add []edit.Entry
		if swap.Entry != "" {
			add = []edit.Entry{{Name: ownName, Text: swap.Entry}}
		}
		if err := file.Swap(swap.Place, swap.Servers, add); err != nil {
			return err
		}
	}
	data, err := file.Bytes()
	if err != nil || dryRun {
		return err
	}
	saved := &record{Path: s.Path, Client: s.Client, Swaps: s.Move.swaps, Written: digest(data)}
	if err := saved.save(dataDir, s.data); err != nil {
		return fmt.Errorf("cannot make a backup: %w", err)
	}
	if err := overwrite(s.Path, s.data, data); err != nil {
		return errors.Join(err, saved.discard())
	}
	s.Move.Backup = saved.backup()
	return nil
}
