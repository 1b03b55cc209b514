package skillsync

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

type files = map[string]string

type fixture struct {
	*testing.T
	source, client string
}

func newFixture(t *testing.T, source files) fixture {
	f := fixture{t, t.TempDir(), filepath.Join(t.TempDir(), "skills")}
	testkit.WriteFiles(t, f.source, source)
	return f
}

func (f fixture) load() Source {
	source := Source{Config: "a.yaml"}
	entries, _ := os.ReadDir(f.source)
	for _, entry := range entries {
		source.Skills = append(source.Skills, &catalog.Skill{Name: entry.Name(), Dir: filepath.Join(f.source, entry.Name())})
	}
	return source
}

func (f fixture) plan(source Source) *Plan {
	f.Helper()
	plan, err := NewPlan(source, f.client)
	if err != nil {
		f.Fatal(err)
	}
	return plan
}

func (f fixture) syncFrom(source Source, want string) {
	f.Helper()
	plan := f.plan(source)
	if err := plan.Apply(); err != nil {
		f.Fatal(err)
	}
	var got []string
	for _, change := range plan.Changes {
		got = append(got, change.Name+":"+string(change.Status))
	}
	if strings.Join(got, " ") != want {
		f.Fatalf("got %v, want %s", got, want)
	}
}

func (f fixture) sync(want string) { f.Helper(); f.syncFrom(f.load(), want) }

func (f fixture) retire(names ...string) {
	for _, name := range names {
		if err := os.RemoveAll(filepath.Join(f.source, name)); err != nil {
			f.Fatal(err)
		}
	}
}

func (f fixture) installed() files {
	got := files{}
	_ = fs.WalkDir(os.DirFS(f.client), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != receiptFile {
			data, _ := os.ReadFile(filepath.Join(f.client, path))
			got[path] = string(data)
		}
		return nil
	})
	return got
}

func (f fixture) holds(want files) {
	f.Helper()
	if got := f.installed(); !maps.Equal(got, want) {
		f.Fatalf("the client holds %v, want %v", got, want)
	}
}

func TestLifeOfASkill(t *testing.T) {
	f := newFixture(t, files{"a/SKILL.md": "a1", "a/ref/old.md": "old", "b/SKILL.md": "b", "b/.git/HEAD": "x"})
	f.plan(f.load())
	if _, err := os.Stat(f.client); err == nil {
		t.Fatal("planning created the client's folder")
	}
	testkit.WriteFiles(t, f.client, files{"mine/SKILL.md": "mine", "README.md": "notes"})
	f.sync("a:added b:added mine:LOCAL_ONLY")
	testkit.WriteFiles(t, f.client, files{"a/.DS_Store": ""})
	f.sync("a:unchanged b:unchanged mine:LOCAL_ONLY")

	f.retire("a/ref", "b")
	testkit.WriteFiles(t, f.source, files{"a/SKILL.md": "a2", "c/SKILL.md": "b"})
	f.sync("a:updated b:removed c:added mine:LOCAL_ONLY")
	f.holds(files{"a/SKILL.md": "a2", "c/SKILL.md": "b", "mine/SKILL.md": "mine", "README.md": "notes"})
}

func TestEditsAreNeverLost(t *testing.T) {
	f := newFixture(t, files{"changed/SKILL.md": "1", "grown/SKILL.md": "1", "retired/SKILL.md": "1", "taken/SKILL.md": "1"})
	testkit.WriteFiles(t, f.client, files{"taken/SKILL.md": "mine"})
	f.sync("changed:added grown:added retired:added taken:LOCAL_ONLY")
	expect.NoError(t, os.CopyFS(filepath.Join(f.client, "copy"), os.DirFS(filepath.Join(f.client, "retired"))))
	testkit.WriteFiles(t, f.client, files{"changed/SKILL.md": "edit", "grown/notes.md": "edit", "retired/SKILL.md": "edit"})
	testkit.WriteFiles(t, f.source, files{"changed/SKILL.md": "2", "grown/SKILL.md": "2"})
	f.retire("retired")
	before := f.installed()
	f.sync("changed:LOCAL_ONLY copy:LOCAL_ONLY grown:LOCAL_ONLY retired:LOCAL_ONLY taken:LOCAL_ONLY")
	f.holds(before)
}

func TestAnEditTakenOverByTheSourceIsFollowedAgain(t *testing.T) {
	f := newFixture(t, files{"a/SKILL.md": "1"})
	f.sync("a:added")
	testkit.WriteFiles(t, f.client, files{"a/SKILL.md": "2"})
	testkit.WriteFiles(t, f.source, files{"a/SKILL.md": "2"})
	f.sync("a:unchanged")
	testkit.WriteFiles(t, f.source, files{"a/SKILL.md": "3"})
	f.sync("a:updated")
}

func TestTheUsersIdenticalSkillIsNotAdopted(t *testing.T) {
	f := newFixture(t, files{"a/SKILL.md": "1"})
	testkit.WriteFiles(t, f.client, files{"a/SKILL.md": "1"})
	f.sync("a:unchanged")
	f.retire("a")
	f.sync("a:LOCAL_ONLY")
}

func TestOnlyARetiredSkillIsRemoved(t *testing.T) {
	f := newFixture(t, files{"a/SKILL.md": "1"})
	f.sync("a:added")
	f.syncFrom(Source{Config: "a.yaml", Unreadable: []string{filepath.Join(f.source, "a", "SKILL.md")}}, "a:LOCAL_ONLY")
	f.syncFrom(Source{Config: "a.yaml", Unreadable: []string{f.source}}, "a:LOCAL_ONLY")
	f.syncFrom(Source{Config: "b.yaml"}, "a:LOCAL_ONLY")
	f.syncFrom(Source{Config: "a.yaml"}, "a:removed")
	f.holds(files{})
}

func TestAnEditDuringTheSyncIsKept(t *testing.T) {
	f := newFixture(t, files{"a/SKILL.md": "1"})
	f.sync("a:added")
	testkit.WriteFiles(t, f.source, files{"a/SKILL.md": "2"})
	plan := f.plan(f.load())
	testkit.WriteFiles(t, f.client, files{"a/SKILL.md": "edit"})
	if err := plan.Apply(); err == nil {
		t.Error("the edit went unnoticed")
	}
	f.holds(files{"a/SKILL.md": "edit"})
}

func TestAnInterruptionAtAnyStepLosesNothing(t *testing.T) {
	for steps, interrupted := 0, true; interrupted; steps++ {
		f := newFixture(t, files{"a/SKILL.md": "1", "a/x": "1", "b/SKILL.md": "1"})
		f.sync("a:added b:added")
		f.retire("b")
		testkit.WriteFiles(t, f.source, files{"a/SKILL.md": "2", "a/x": "2", "c/SKILL.md": "2"})

		left := steps
		interrupted = f.plan(f.load()).apply(func(from, to string) error {
			if left--; left < 0 {
				return errors.New("killed")
			}
			return os.Rename(from, to)
		}) != nil
		if got := f.installed(); got["a/SKILL.md"] != got["a/x"] {
			t.Fatalf("after %d steps a skill is half updated: %v", steps, got)
		}
		if err := f.plan(f.load()).Apply(); err != nil {
			t.Fatalf("after %d steps: %v", steps, err)
		}
		f.holds(files{"a/SKILL.md": "2", "a/x": "2", "c/SKILL.md": "2"})
		f.sync("a:unchanged c:unchanged")
	}
}

func TestLinksAndModes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and file modes")
	}
	f := newFixture(t, files{"a/SKILL.md": "1", "a/run.sh": "x", "linked/SKILL.md": "1"})
	outside := t.TempDir()
	testkit.WriteFiles(t, outside, files{"SKILL.md": "mine"})
	if err := errors.Join(
		os.Chmod(filepath.Join(f.source, "a/run.sh"), 0o755),
		os.Symlink(filepath.Join(outside, "SKILL.md"), filepath.Join(f.source, "a/leak")),
		os.Mkdir(f.client, 0o755),
		os.Symlink(outside, filepath.Join(f.client, "linked")),
	); err != nil {
		t.Fatal(err)
	}
	f.sync("a:added linked:LOCAL_ONLY")
	f.holds(files{"a/SKILL.md": "1", "a/run.sh": "x", "linked": ""})
	if info, err := os.Stat(filepath.Join(f.client, "a/run.sh")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the script is no longer executable: %v", err)
	}
}

func TestBadPlacesAreRefused(t *testing.T) {
	f := newFixture(t, files{"a/SKILL.md": "1"})
	for _, dir := range []string{f.source, filepath.Join(f.source, "a", "new"), filepath.Join(f.source, "a", "SKILL.md")} {
		if _, err := NewPlan(f.load(), dir); err == nil {
			t.Errorf("%s was accepted", dir)
		}
	}
	source := f.load()
	source.Skills[0].Name = "../a"
	if _, err := NewPlan(source, f.client); err == nil {
		t.Error("a name that leaves the folder was accepted")
	}
}

func TestAPrivateFileStaysPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	f := newFixture(t, files{"a/SKILL.md": "a", "a/.env": "TOKEN=1"})
	expect.NoError(t, os.Chmod(filepath.Join(f.source, "a/.env"), 0o400))
	f.sync("a:added")
	if info, err := os.Stat(filepath.Join(f.client, "a/.env")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	f.sync("a:unchanged")
}
