package sim

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

const (
	project       = "two-server"
	workingBranch = "develop"

	firstTicket   = 720
	bugTicket     = 731
	featureTicket = 745

	cachePath  = "src/SessionCache.java"
	healthPath = "src/HealthHandler.java"
	logPath    = "logs/731/server.log"
)

func cacheSource(expired string) string {
	return `package two;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

public final class SessionCache {
    private final Map<String, Session> sessions = new ConcurrentHashMap<>();

    public boolean touch(String id) {
        Session session = sessions.get(id);
        if (` + expired + `) {
            return false;
        }
        session.renew();
        return true;
    }

    public void sweep() {
        sessions.values().removeIf(Session::isExpired);
    }

    public int size() {
        return sessions.size();
    }
}
`
}

const healthSource = `package two;

public record HealthHandler(SessionCache cache) implements Handler {
    @Override
    public Response get(Request request) {
        return Response.json("{\"sessions\":" + cache.size() + "}");
    }
}
`

const stackTrace = `java.lang.NullPointerException: Cannot invoke "two.Session.isExpired()" because "session" is null
	at two.SessionCache.touch(SessionCache.java:11)
	at two.AuthFilter.filter(AuthFilter.java:48)
	at two.Router.dispatch(Router.java:92)
	at java.base/java.lang.Thread.run(Thread.java:840)
`

const releaseNotes = `# two-server 2.4

- Sessions expire after 30 minutes without a request, and a sweeper removes them each minute.
- The orders API pages its results: pass the cursor of the last answer to get the next page.
- Reports are written in the background, and their address is sent when they are ready.
- Java 17 is the oldest supported runtime.

## Upgrading

Set session.timeout before the first start, or all users are signed out at once.
Run the migration in db/2.4.sql while the old version still serves; it takes no lock.
`

func (w *World) seed(scenario Scenario) error {
	work, share := w.folder(workFolder), w.folder(shareFolder)
	for _, f := range []folder{work, share, w.folder(objectFolder)} {
		if err := os.Mkdir(string(f), 0o700); err != nil {
			return err
		}
	}
	return errors.Join(
		share.write(logPath, serverLog()),
		share.write("releases/2.4/notes.md", releaseNotes),
		work.write("README.md", "# two-server\n\nThe API server. Build it with the Jenkins job two_jar_java17.\n"),
		work.write(cachePath, cacheSource("session.isExpired()")),
		w.seedRepository(),
		w.save(ticketRecord, seedTickets()),
		w.save(codexRecord, codingAgent{Careless: scenario.FlawedFix, Tasks: map[string]*codingTask{}}),
		w.save(buildRecord, buildServer{}),
	)
}

func (w *World) seedRepository() error {
	r := &repository{Branch: workingBranch, Heads: map[string]string{}, Commits: map[string]commit{}, Index: tree{}}
	if _, err := w.stage(r, gitArgs{Paths: []string{"."}}); err != nil {
		return err
	}
	if _, err := commitIndex(r, gitArgs{Message: "Release 2.4"}); err != nil {
		return err
	}
	r.Heads["main"] = r.Heads[workingBranch]
	r.Pushed = r.Heads
	return w.save(gitRecord, r)
}

func seedTickets() tracker {
	tickets := tracker{}
	parts := []string{"orders list", "report export", "sign-in page", "search", "billing summary"}
	faults := []string{"is slow with many rows", "shows the wrong time zone", "loses its filter on reload", "cuts long names", "ignores the language setting"}
	for id := firstTicket; id < featureTicket; id++ {
		part, fault := parts[id%5], faults[id/5%5]
		tickets[id] = &ticketFile{Ticket: ticket{
			ID: id, Type: "bug", Project: project, Title: "The " + part + " " + fault,
			Status: []string{"Open", "Closed", "In Progress"}[id%3], Priority: []string{"low", "normal", "normal", "high"}[id%4],
			Description: fmt.Sprintf("Since 2.4 the %s %s. It happens on staging and in production, in each browser tried.", part, fault),
		}}
	}
	tickets[bugTicket] = &ticketFile{
		Ticket: ticket{
			ID: bugTicket, Type: "bug", Project: project, Status: "Open", Priority: "high",
			Title:       "HTTP 500 on the first request after a session expires",
			Description: "Sign in, wait 31 minutes and reload any page. Expected: the sign-in page. Actual: HTTP 500. The server's log is on the share under logs/731.",
		},
		Comments: []comment{
			{Author: "support", Text: "Three customers reported this since 2.4."},
			{Author: "qa", Text: "Reproduced on staging, but only once the sweeper has run. Stack trace and settings attached."},
		},
		Attachments: map[string]string{
			"stacktrace.txt": stackTrace,
			"settings.json":  "{\n  \"session.timeout\": \"30m\",\n  \"session.sweepEvery\": \"1m\",\n  \"http.threads\": 64\n}\n",
		},
	}
	tickets[featureTicket] = &ticketFile{
		Ticket: ticket{
			ID: featureTicket, Type: "feature", Project: project, Status: "Open", Priority: "normal",
			Title:       "Add a health endpoint",
			Description: "The load balancer needs GET /health. Done when it answers 200 with the number of open sessions.",
		},
		Comments: []comment{{Author: "operations", Text: "It must not need a sign-in."}},
	}
	return tickets
}

// serverLog is about 20,000 tokens: large, yet within what clients let a single result be.
func serverLog() string {
	random := rand.New(rand.NewPCG(bugTicket, 0))
	routes := []string{"GET /api/orders", "GET /api/reports", "POST /api/orders", "GET /api/search", "GET /api/billing"}
	at := time.Date(2026, time.March, 9, 8, 0, 0, 0, time.UTC)
	var b strings.Builder
	for line := 1; line <= 600; line++ {
		at = at.Add(time.Duration(random.IntN(9)) * time.Second)
		route := routes[random.IntN(len(routes))]
		if line%170 == 0 {
			fmt.Fprintf(&b, "%s ERROR req-%d %s 500 NullPointerException at SessionCache.touch\n", at.Format(time.RFC3339), 4000+line, route)
			continue
		}
		fmt.Fprintf(&b, "%s INFO req-%d %s 200 %dms session=%06x\n", at.Format(time.RFC3339), 4000+line, route, 3+random.IntN(180), random.IntN(1<<24))
	}
	return b.String()
}
