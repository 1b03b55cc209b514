package importer

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"codemode/internal/config/document"
)

// Backups are kept in the data folder, since beside a project's file their credentials could be committed.
const (
	backupsFolder = "imports"
	recordName    = "move.json"
)

// record is what Undo needs to know of one change to a client's file. It lies beside the backup.
type record struct {
	Path   string `json:"path"`
	Client Client `json:"client"`
	Swaps  []swap `json:"swaps"`
	// Written is the digest of the file as the change left it.
	Written string `json:"written"`

	folder string
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// lock waits until no other import is writing.
func lock(dataDir string) (unlock func(), err error) {
	folder := filepath.Join(dataDir, backupsFolder)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	file := flock.New(filepath.Join(folder, "lock"))
	return func() { _ = file.Unlock() }, file.Lock()
}

// backupNumbers lists the numbered folders of backups, the oldest first.
func backupNumbers(dataDir string) (numbers []int) {
	for _, folder := range filesIn(filepath.Join(dataDir, backupsFolder), "") {
		if number, err := strconv.Atoi(filepath.Base(folder)); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

func (r *record) backup() string { return filepath.Join(r.folder, "before-"+filepath.Base(r.Path)) }

func (r *record) save(dataDir string, original []byte) error {
	number := slices.Max(append(backupNumbers(dataDir), 0)) + 1
	r.folder = filepath.Join(dataDir, backupsFolder, strconv.Itoa(number))
	if err := os.Mkdir(r.folder, 0o700); err != nil {
		return err
	}
	if err := atomicwriter.WriteFile(r.backup(), original, 0o600); err != nil {
		return err
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(filepath.Join(r.folder, recordName), data, 0o600)
}

// discard forgets a change that was never made.
func (r *record) discard() error { return os.RemoveAll(r.folder) }

// markUndone keeps the backup.
func (r *record) markUndone() error { return os.Remove(filepath.Join(r.folder, recordName)) }

// readRecords returns the changes that are not undone, the newest first.
func readRecords(dataDir string) (records []*record, err error) {
	for _, number := range slices.Backward(backupNumbers(dataDir)) {
		r := &record{folder: filepath.Join(dataDir, backupsFolder, strconv.Itoa(number))}
		data, err := os.ReadFile(filepath.Join(r.folder, recordName))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = json.Unmarshal(data, r)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read %s in %s; restore that backup by hand, and remove the folder: %w", recordName, r.folder, err)
		}
		records = append(records, r)
	}
	return records, nil
}

// overwrite replaces a client's file in one step, if it still holds old. It keeps the permissions,
// and a link stays a link.
func overwrite(path string, old, data []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o200 == 0 {
		return errors.New("it is read-only; make it writable, or edit it yourself")
	}
	current, err := document.ReadFile(path)
	if err != nil {
		return err
	}
	if !bytes.Equal(current, old) {
		return errors.New("another program has just changed it; quit the client, and try again")
	}
	return atomicwriter.WriteFile(path, data, info.Mode().Perm())
}
