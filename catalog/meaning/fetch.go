package meaning

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// stallLimit ends a download that has stopped moving.
const stallLimit = 30 * time.Second

// Download says where the model comes from and goes to.
type Download struct {
	Dir string
	// Hub is the address of a mirror. Empty means Hugging Face.
	Hub string
	// Progress is told how many bytes have arrived, and how many will. It may be nil.
	Progress func(done, total int64)
}

// Fetch downloads those of the model's files that are missing or damaged, and returns the number of
// bytes. A file takes its name only when its checksum is right.
func Fetch(ctx context.Context, d Download) (int64, error) { return pinned.fetch(ctx, d) }

func (r release) fetch(ctx context.Context, d Download) (int64, error) {
	var needed []file
	var done, total int64
	for _, f := range r.files() {
		if f.verifyIn(d.Dir) != nil {
			needed = append(needed, f)
			total += f.size
		}
	}
	if err := os.MkdirAll(d.Dir, 0o755); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("nothing arrived for %v", stallLimit)) })
	defer stall.Stop()
	arrived := func(bytes int) {
		stall.Reset(stallLimit)
		done += int64(bytes)
		if d.Progress != nil {
			d.Progress(done, total)
		}
	}
	hub := strings.TrimRight(cmp.Or(d.Hub, "https://huggingface.co"), "/")
	for _, f := range needed {
		if err := f.download(ctx, hub+"/"+Name+"/resolve/"+r.revision+"/"+f.name, d.Dir, arrived); err != nil {
			return done, fmt.Errorf("cannot download %s: %w", f.name, cmp.Or(context.Cause(ctx), err))
		}
	}
	return done, nil
}

func (f file) download(ctx context.Context, url, dir string, arrived func(int)) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	partial, err := os.CreateTemp(dir, f.name+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(partial, sum, counter(arrived)), io.LimitReader(response.Body, f.size+1))
	// The model is public, and a service may read it as another user.
	if err = errors.Join(err, partial.Chmod(0o644), partial.Close()); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != f.sha256 {
		return fmt.Errorf("%s sent a file with the SHA-256 %s, and the model's is %s", request.URL.Host, got, f.sha256)
	}
	return os.Rename(partial.Name(), filepath.Join(dir, f.name))
}

type counter func(bytes int)

func (c counter) Write(p []byte) (int, error) {
	c(len(p))
	return len(p), nil
}
