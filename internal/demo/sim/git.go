package sim

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// tree maps each file's path to the digest of its content.
type tree map[string]string

type commit struct {
	Hash, Parent, Message string
	Tree                  tree
}

type repository struct {
	Branch string
	// Heads and Pushed map a branch to its newest commit, here and on the remote.
	Heads, Pushed map[string]string
	Commits       map[string]commit
	Index         tree
}

type gitArgs struct {
	Paths           []string
	Message, Commit string
	Limit           int
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func (r *repository) head() commit { return r.Commits[r.Heads[r.Branch]] }

// history lists a commit and its ancestors, newest first.
func (r *repository) history(hash string) []commit {
	var commits []commit
	for ; hash != ""; hash = r.Commits[hash].Parent {
		commits = append(commits, r.Commits[hash])
	}
	return commits
}

// changedSince lists the paths that are new or different in t.
func (t tree) changedSince(old tree) []string {
	paths := slices.Sorted(maps.Keys(t))
	return slices.DeleteFunc(paths, func(path string) bool { return t[path] == old[path] })
}

func (w *World) gitServer() Server {
	on := func(access func(*World, string, func(*repository) (any, error)) (any, error), run func(*repository, gitArgs) (any, error)) func(gitArgs) (any, error) {
		return func(args gitArgs) (any, error) {
			return access(w, gitRecord, func(r *repository) (any, error) { return run(r, args) })
		}
	}
	return Server{Name: "git_mcp", Description: "Git repository two-server", Tools: []server.ServerTool{
		Tool("current_branch", Reads, "Get the git branch that is checked out. Returns {repository, branch}.",
			on(view, func(r *repository, _ gitArgs) (any, error) {
				return object{"repository": project, "branch": r.Branch}, nil
			})),
		Tool("list_branches", Reads, "List the branches of the git repository. Returns [{name, commit, current}].", on(view, listBranches)),
		Tool("log", Reads, "List the latest commits of the current branch, newest first. Returns [{commit, message, pushed}].",
			on(view, log), mcp.WithInteger("limit", mcp.DefaultNumber(10), mcp.Min(1))),
		Tool("stage_files", Writes, "Stage files or folders for the next commit (git add). Returns {staged}, the changed paths.",
			on(update, w.stage), mcp.WithArray("paths", mcp.Required(), mcp.WithStringItems())),
		Tool("commit", Writes, "Commit the staged files to the current branch. Returns {commit, branch}.",
			on(update, commitIndex), Text("message", "Commit message")),
		Tool("show_commit_diff", Reads, "Show what a commit changed. Returns a unified diff as text.",
			on(view, w.showDiff), mcp.WithString("commit", mcp.DefaultString("HEAD"))),
		Tool("push", Writes, "Push the current branch to the remote. Returns {branch, commit}.", on(update, push)),
	}}
}

func listBranches(r *repository, _ gitArgs) (any, error) {
	var branches []object
	for _, name := range slices.Sorted(maps.Keys(r.Heads)) {
		branches = append(branches, object{"name": name, "commit": r.Heads[name], "current": name == r.Branch})
	}
	return branches, nil
}

func log(r *repository, args gitArgs) (any, error) {
	if args.Limit < 1 {
		args.Limit = 10
	}
	var entries []object
	pushed := false
	for _, c := range r.history(r.Heads[r.Branch]) {
		pushed = pushed || c.Hash == r.Pushed[r.Branch]
		entries = append(entries, object{"commit": c.Hash, "message": c.Message, "pushed": pushed})
	}
	return entries[:min(args.Limit, len(entries))], nil
}

func (w *World) stage(r *repository, args gitArgs) (any, error) {
	for _, path := range args.Paths {
		err := w.folder(workFolder).walk(path, func(name, content string) error {
			r.Index[name] = digest(content)
			return w.folder(objectFolder).write(r.Index[name], content)
		})
		if err != nil {
			return nil, err
		}
	}
	return object{"staged": r.Index.changedSince(r.head().Tree)}, nil
}

func commitIndex(r *repository, args gitArgs) (any, error) {
	if strings.TrimSpace(args.Message) == "" {
		return nil, errors.New("the commit message is empty")
	}
	if maps.Equal(r.Index, r.head().Tree) {
		return nil, errors.New("nothing to commit: call stage_files with the changed paths first")
	}
	c := commit{Parent: r.Heads[r.Branch], Message: args.Message, Tree: maps.Clone(r.Index)}
	c.Hash = digest(fmt.Sprint(c))[:7]
	r.Commits[c.Hash], r.Heads[r.Branch] = c, c.Hash
	return object{"commit": c.Hash, "branch": r.Branch}, nil
}

func (w *World) showDiff(r *repository, args gitArgs) (any, error) {
	c, ok := r.Commits[args.Commit]
	if args.Commit == "" || args.Commit == "HEAD" {
		c, ok = r.head(), true
	}
	if !ok {
		return nil, fmt.Errorf("there is no commit %q; log lists them", args.Commit)
	}
	parent := r.Commits[c.Parent].Tree
	text := fmt.Sprintf("commit %s %s\n", c.Hash, c.Message)
	for _, path := range c.Tree.changedSince(parent) {
		before, err := w.committed(parent, path)
		if err != nil {
			return nil, err
		}
		after, err := w.committed(c.Tree, path)
		if err != nil {
			return nil, err
		}
		text += unifiedDiff(path, before, after)
	}
	return text, nil
}

// committed returns a file's content in a tree, or "" when it is not there.
func (w *World) committed(t tree, path string) (string, error) {
	if t[path] == "" {
		return "", nil
	}
	return w.folder(objectFolder).read(t[path])
}

func push(r *repository, _ gitArgs) (any, error) {
	r.Pushed[r.Branch] = r.Heads[r.Branch]
	return object{"branch": r.Branch, "commit": r.Heads[r.Branch]}, nil
}
