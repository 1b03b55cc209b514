package jsengine

import (
	"archive/zip"
	"encoding/json"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// likeNode runs a script of testdata/ here and in Node, and compares the two lists of [case, result].
// The script's random choices are seeded.
func likeNode(t *testing.T, script string, zone *time.Location) {
	t.Helper()
	body, err := os.ReadFile("testdata/" + script + ".js")
	if err != nil {
		t.Fatal(err)
	}
	source := "const input = " + allZones(t) + ";\n" + seeded(t) + string(body) + "\nreturn results;"

	node := exec.CommandContext(t.Context(), "node", "-")
	node.Env = append(os.Environ(), "TZ="+zone.String(), "LC_ALL=en_US.UTF-8")
	node.Stdin = strings.NewReader("(async () => {" + source + "})().then((results) => console.log(JSON.stringify(results)))")
	node.Stderr = os.Stderr
	theirs, err := node.Output()
	if err != nil {
		t.Fatal(err)
	}
	ours, err := evalWith(t, Limits{CPU: bootCPU, TimeZone: zone}, source, nil)
	if err != nil {
		t.Fatal(err)
	}
	var got, want [][2]string
	if err := json.Unmarshal(theirs, &want); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(ours), &got); err != nil || len(got) != len(want) || len(got) == 0 {
		t.Fatalf("%d results here and %d in Node: %v", len(got), len(want), err)
	}
	differences := 0
	for i := range want {
		if got[i] == want[i] {
			continue
		}
		if differences++; differences <= 25 {
			t.Errorf("%s\n got %q\nwant %q", want[i][0], got[i][1], want[i][1])
		}
	}
	t.Logf("%d of %d cases differ", differences, len(want))
}

// allZones returns the names in Go's time zone database, as JSON.
func allZones(t *testing.T) string {
	t.Helper()
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.OpenReader(strings.TrimSpace(string(root)) + "/lib/time/zoneinfo.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	var names []string
	for _, file := range archive.File {
		names = append(names, strconv.Quote(file.Name))
	}
	return "[" + strings.Join(names, ",") + "]"
}

// needNode skips a test unless Node has the CLDR that the locale data was made from.
func needNode(t *testing.T) {
	t.Helper()
	const want = "22 48"
	version, err := exec.CommandContext(t.Context(), "node", "-p", "`${parseInt(process.versions.node)} ${parseInt(process.versions.cldr)}`").Output()
	if got := strings.TrimSpace(string(version)); got != want {
		t.Skipf("the versions of Node and its CLDR are %q, not %q: %v", got, want, err)
	}
}

func TestLikeNode(t *testing.T) {
	needNode(t)
	for _, script := range []string{"numbers", "dates", "zones", "collation", "buffer"} {
		t.Run(script, func(t *testing.T) { likeNode(t, script, time.UTC) })
	}
}

func TestLocalTimeLikeNode(t *testing.T) {
	needNode(t)
	for _, name := range []string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "Asia/Tokyo"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(name, func(t *testing.T) { likeNode(t, "local_time", zone) })
	}
}
