package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/server"
)

// pollsToFinish stands in for time, so that each way of polling makes the same number of calls.
const pollsToFinish = 3

type build struct {
	Job     string `json:"job"`
	Number  int    `json:"build"`
	Commit  string `json:"commit"`
	Status  string `json:"status"`
	Summary string `json:"summary"`
}

type buildServer struct {
	Builds []build
	// Polls counts the status requests for each of Builds.
	Polls []int
}

type buildArgs struct {
	Job, Branch string
	Build       int
}

func jobs() []string { return []string{"two_jar_java17", "two_jar_java21", "two_docker_image"} }

func (w *World) jenkinsServer() Server {
	job := Text("job", "Name of the job")
	return Server{Name: "jenkins_mcp", Description: "CI builds", Tools: []server.ServerTool{
		Tool("list_jobs", Reads, "List the Jenkins jobs. Returns their names.", func(buildArgs) (any, error) { return jobs(), nil }),
		Tool("trigger_build", Writes, "Start a Jenkins build of a branch, as it was last pushed. Returns {job, build}, with the build's number.",
			w.triggerBuild, job, Text("branch", "Branch to build")),
		Tool("get_build_status", Reads, "Get the status of a Jenkins build: RUNNING, SUCCESS or FAILURE. Returns {job, build, commit, status, summary}.",
			w.buildStatus, job, integer("build", "Number of the build")),
	}}
}

func (w *World) triggerBuild(args buildArgs) (any, error) {
	if !slices.Contains(jobs(), args.Job) {
		return nil, fmt.Errorf("there is no job %q; the jobs are %s", args.Job, strings.Join(jobs(), ", "))
	}
	repo, err := load[repository](w, gitRecord)
	if err != nil {
		return nil, err
	}
	pushed, ok := repo.Commits[repo.Pushed[args.Branch]]
	if !ok {
		return nil, fmt.Errorf("the remote has no branch %q", args.Branch)
	}
	source, err := w.committed(pushed.Tree, cachePath)
	if err != nil {
		return nil, err
	}
	return update(w, buildRecord, func(s *buildServer) (any, error) {
		b := build{Job: args.Job, Number: 118 + len(s.Builds), Commit: pushed.Hash}
		b.Status, b.Summary = verdict(source, args.Branch)
		s.Builds = append(s.Builds, b)
		s.Polls = append(s.Polls, 0)
		return object{"job": b.Job, "build": b.Number}, nil
	})
}

// verdict stands in for the compiler and the tests. Only the working branch has a test of the bug.
func verdict(source, branch string) (status, summary string) {
	switch {
	case strings.Contains(source, "Objects.") && !strings.Contains(source, "import java.util.Objects"):
		return "FAILURE", "Cannot find symbol: Objects"
	case branch == workingBranch && !strings.Contains(strings.ToLower(source), "null"):
		return "FAILURE", "SessionCacheTest.touchAfterSweep: NullPointerException"
	}
	return "SUCCESS", "All tests passed"
}

func (w *World) buildStatus(args buildArgs) (any, error) {
	return update(w, buildRecord, func(s *buildServer) (any, error) {
		i := slices.IndexFunc(s.Builds, func(b build) bool { return b.Job == args.Job && b.Number == args.Build })
		if i < 0 {
			return nil, fmt.Errorf("job %q has no build %d; trigger_build gives the number", args.Job, args.Build)
		}
		b := s.Builds[i]
		if s.Polls[i]++; s.Polls[i] < pollsToFinish {
			b.Status, b.Summary = "RUNNING", ""
		}
		return b, nil
	})
}
